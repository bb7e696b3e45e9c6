"""What a running farm offers to those who watch and share it, for any track.

`monitoring` turns a job's events into metrics, alerts and the live page. `service` is the control port, and a
standing farm's jobs and token.
"""
