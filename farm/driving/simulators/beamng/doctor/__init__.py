"""What `farm doctor` checks.

`node` examines an installation up to a launch, and `trial` drives two roads whose outcomes are known. Before
the second, `graph` reads the road graph that the instance builds. Each check gives one `Diagnosis`.
"""
