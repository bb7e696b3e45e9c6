"""Runs code that the farm doesn't trust, under bubblewrap on Linux.

`view` is what such code sees of the machine, `tree` starts it and holds it to its memory, and `outputs` takes
the files that it leaves. Whatever comes out of a sandbox is input: JSON and plain files, never a pickle.
"""
