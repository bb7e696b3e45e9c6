"""A job's driver and its tasks on Ray, for any track.

`driver` connects the plain driver of `farm.engine.recovery` to the `metrics` actor, which stores every
track's results as a `writer`; in a large pool, each `partition_writer` stores a share. A track adds a
`RunExecutor`, for which `tasks` says how a Ray task ended. Actors are replaced when they die, so they are
found through `named_actors`.
"""
