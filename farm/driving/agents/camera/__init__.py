"""The pictures that a camera agent gets on simulators that have no scenery of their own.

`renderer` draws a flat world through `farm.Camera`'s geometry, in one of the `looks`.
"""
