"""A standing farm's state, and how commands find and call a running farm.

`database` holds `people` with their tokens, `jobs` and `competitions`. A job comes as a `submission` or
one of the `uploads`, gets in through `intake`, and starts when `admission` says so. A competition's jobs are
its `entries` and one of the `finals`. The routes are in `farm.operations.portal`.
"""
