"""The built-in simulator: a car and a driver fitted to drives recorded on BeamNG."""
