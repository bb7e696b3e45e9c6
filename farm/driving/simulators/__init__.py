"""What drives a road: the built-in simulator, BeamNG.tech or a user's class."""
