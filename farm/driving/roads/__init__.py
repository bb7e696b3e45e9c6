"""Roads, and the rules that make one valid."""
