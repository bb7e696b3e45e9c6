"""The built-in simulator: a car and a driver fitted to drives recorded on BeamNG.

The `driver` sees the road as a coarse `graph`, lays a `plan` along it and works the `vehicle`, all compiled
by Numba. A `profile` holds their fitted `parameters`.
"""
