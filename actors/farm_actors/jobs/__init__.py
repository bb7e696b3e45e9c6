"""A job's driver and its tasks on Ray, for any track.

`driver` connects the plain driver of `farm.engine.recovery` to the `metrics` actor, which stores every
track's results as a `writer`. A track adds a `RunExecutor`, for which `tasks` says how a Ray task ended.
Actors are replaced when they die, so they are found through `named_actors`.
"""
