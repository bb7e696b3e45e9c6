"""The interface that the SBST and SBFT competitions' pipeline gave its generators.

`runner` starts such a class with an `executor`, and `modules` lets it import stand-ins for that pipeline's
packages. `clock` plays the farm's budget as the wall clock that it expects.
"""
