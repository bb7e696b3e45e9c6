"""Driving agents, which take the place of a simulator's own driver: the farm's, a user's code or a model.

`interface` has the public types that an agent sees and returns. `naming` says what a setup can name, and
`files` what belongs to it. `agent` runs one for a test, through `loaded`, in this Python or in another; so
`loaded` and all that it imports keep to Python 3.7. The farm's own are `pure_pursuit` and `dave2.onnx`,
which `onnx_agent` runs like any user's model.
"""
