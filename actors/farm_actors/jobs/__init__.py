"""A job's side of the farm: the driver, and the generator tasks that it owns."""
