"""What apex learns while it searches, so that it can rank roads without driving them.

For `proposals`, `driver_model` predicts the drive with a `network`. `hazard` turns that into a chance of
failing at each station, and `features` into the failure that it would be. `novelty` and `sparseness` weigh
it against the failures found so far, and `forecast` puts all that together.
"""
