"""A standing farm: one pool for everyone, with each job's driver run through Ray's Jobs API."""
