"""Starts Ray's workers by forking a process that has already loaded Ray, the farm and its compiled code.

A worker that starts from nothing takes about two CPU seconds and a hundred megabytes of its own. Ray runs
`stub` in its place, which asks the `server` for a fork, and `owner` starts and ends that server. This needs
Linux; elsewhere Ray starts its workers itself.
"""
