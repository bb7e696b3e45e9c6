"""Ray itself: starting or joining a cluster, its nodes and workers, and getting messages and files across it.

`start.connect` is the only way to start Ray, and `ray_internals` the only user of its private parts. The
other actor packages build on this one, which knows no more of jobs or roads than what to load ahead.
"""
