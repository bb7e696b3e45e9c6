"""What runs on a tool's side: its imports, its seeds and the old pipeline's interface.

A tool may name its own Python, so this package needs only the standard library of Python 3.6.
"""
