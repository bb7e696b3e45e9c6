"""ASAM OpenSCENARIO 1.1, as far as the ALKS scenarios of UN R157 use it, and as the farm exports its tests.

`nodes` sees to it that nothing in a file is skipped. `reader` makes a scenario of its `entities`, its
`motorway` and its `storyboard`, once the `parameters` have their values.
"""
