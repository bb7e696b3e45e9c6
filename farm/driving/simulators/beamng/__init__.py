"""BeamNG.tech behind the farm's simulator interface: one process per instance, driven through beamngpy."""
