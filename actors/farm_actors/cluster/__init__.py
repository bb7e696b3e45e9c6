"""Ray itself: starting or joining a cluster, its nodes, and getting files and signs of life across it.

`start.connect` is the only way to start Ray, and `ray_internals` the only user of its private parts. The
other actor packages build on this one, which knows nothing of jobs or roads.
"""
