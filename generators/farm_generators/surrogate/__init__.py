"""What apex learns while it searches, so that it can rank roads without driving them.

For `proposals`, `driver_model` predicts the drive with a `network`. `hazard` turns that into a chance of
failing at each station, and `features` into the failure that it would be. `novelty` and `sparseness` weigh
it against the failures found so far, and `forecast` puts all that together.

Matrix products are kept small or left to `einsum`. For a large one BLAS starts threads, which then spin, and
on a busy machine make the search many times slower.
"""
