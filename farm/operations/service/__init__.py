"""Talking to a running farm over HTTP: its routes, its token, its client and a standing farm's jobs."""
