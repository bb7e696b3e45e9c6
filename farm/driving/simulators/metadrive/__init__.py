"""MetaDrive (Li et al., 2022): Bullet physics on a plane, with a lane-following driver of its own.

`world` is the only module that imports it, and always runs in a process of its own, which may be another
Python: MetaDrive allows one engine a process. `simulator` supervises that process, `car` is what the
stepping loop drives, and `spec` has the options.
"""
