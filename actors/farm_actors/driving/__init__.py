"""The driving track on Ray: generator tasks submit roads to a scheduler actor, which has simulators drive.

A job's side is the `executor`, which starts a `generator_task` for each attempt. The farm's side is the
`scheduler_keeper`, which replaces the `scheduler` and keeps the `pool` of `simulator` actors at its size.
What they do is decided in `farm.driving.scheduling`.
"""
