"""The scripts that make the models which the farm ships. They need the extra `training`."""
