"""What a test is: its road (`roads`, with the rules that make one valid), and the conditions of its `setup`."""
