"""Takes Ray's place in the processes that a test starts, unless the test says that it needs Ray."""

raise SystemExit("This test imports Ray in a subprocess. Use the fixture ray_cluster, or mark it starts_ray.")
