"""Driving's data sets in the engine's results folder: `tests`, `obes` and `traces`.

`schema` has their columns and `tables` turns records into rows and back. `totals` counts them.
"""
