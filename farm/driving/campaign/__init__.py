"""A driving campaign's file: its model, the files that it refers to, flags on top of it, and its cost."""
