"""Runs code that the farm doesn't trust, under bubblewrap on Linux.

`view` is what such code sees of the machine, and `tree` starts it. The kernel holds it to its `limits`
through `cgroups`, a `disk` of a fixed size and a filter of `system_calls`. `outputs` takes the files that it
leaves, and `trial` says whether all this works on a machine.

Whatever comes out of a sandbox is input: JSON and plain files, never a pickle.
"""
