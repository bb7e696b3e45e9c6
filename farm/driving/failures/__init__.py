"""The commands that ask about failures by driving more roads: `compare`, `minimize`, `verify` and `rescore`.

A `workspace` is such a command's `--out` folder. Its drives are ordinary campaigns inside it, so they use the
pool on any simulator, and the same command carries on where it was stopped.
"""
