"""What drives a road: the built-in simulator, BeamNG.tech, an installed package's or a user's class.

`registry` finds a simulator's options model (`spec`), which builds the simulator (`base`). `runner` has it
drive and the oracle judge. Those that advance step by step share the loop in `stepping`.
"""
