"""What a test is: its road (`roads`, with the rules of validity), and the conditions of its `setup`."""
