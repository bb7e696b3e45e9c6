"""What a running farm offers to those who watch and share it, for any track.

`monitoring` turns a job's events into metrics, alerts and the live page. `service` keeps a standing farm's
people and jobs, and `portal` is its API and web portal. `web.py` serves both ports.
"""
