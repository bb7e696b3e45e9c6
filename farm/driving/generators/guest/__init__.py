"""What runs on a tool's side: its seeds, the old pipeline's interface, and its run in another Python.

A tool may name its own Python, so this package needs only the standard library of Python 3.6.
"""
