"""The `farm` command, one file a sub-command.

A command declares its flags, calls the layer that does the work, and prints the answer. It imports that
layer when it runs, so `--help` stays quick. `main.py` lists the commands, `options.py` has the flags that
several share, and `printing.py` and `terminal.py` have their shared output.
"""
