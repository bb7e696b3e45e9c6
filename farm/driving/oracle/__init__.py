"""Traces, and the one oracle that judges them whichever simulator drove.

`judge` finds a `trace`'s verdict from the car's place in its `lane`. `episode` describes an out-of-bound
episode (OBE) by the competition's `features`.
"""
