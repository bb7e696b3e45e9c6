"""The regression track: which of a suite's roads to run, and in what order.

`tools` has the built-in selectors and prioritisers, of which the farm's own rests on `prediction`, and `wire`
speaks the competitions' gRPC. `evaluation` compares tools, and `track.py` hands that to the engine.
"""
