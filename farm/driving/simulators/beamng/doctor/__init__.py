"""What `farm doctor` checks.

`node` examines an installation up to a launch, and `trial` drives two roads whose outcomes are known. Each
check gives one `Diagnosis`.
"""
