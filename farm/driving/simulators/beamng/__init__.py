"""BeamNG.tech behind the farm's simulator interface, driven through beamngpy.

The `simulator` keeps one `instance`, which is a `process` and the `client` that talks to it, held to
deadlines. `scenario` is what it loads, and the `car` what the stepping loop drives, among the `road_users`.
What it reports is checked in `samples` before the oracle sees it. How releases differ is in the table of
`releases`, and how their beamngpy does is in `dialects`.
"""
