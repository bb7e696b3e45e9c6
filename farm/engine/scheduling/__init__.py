"""Which of a job's runs starts next, and how many go at once.

`backlog` orders the runs that wait, and `run_limit` follows the size of the pool and the free memory. What
happens inside a run, such as sharing simulators between roads, is its track's business, and shows
in a `snapshot`.
"""
