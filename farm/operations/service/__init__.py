"""A standing farm's state, and how commands find and call a running farm.

`database` holds `people` with their tokens, `jobs` and `competitions`. A job travels as a `submission`, gets
in through `intake`, and starts when `admission` says so. The routes are in `farm.operations.portal`.
"""
