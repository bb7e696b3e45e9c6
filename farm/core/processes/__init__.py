"""Owning and ending process trees, so that nothing the farm starts outlives it.

Start every outside program as a `tree.ProcessTree`: it and all its descendants end when the owner says so or
dies. `killing` is for processes that somebody else started, such as Ray's workers.
"""
