"""The generator's side of a run: the `Run` it is given, and how its code is found and started."""
