"""What `farm compare`, `minimize`, `verify` and `rescore` share: asking a question by driving more roads.

A `Workspace` is such a command's `--out` folder. Its drives are ordinary campaigns inside it, so they use the
pool on any simulator, and the same command carries on where it was stopped.
"""
