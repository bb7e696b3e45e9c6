"""Roads, and the rules that make one valid.

A generator's `points` become a `road` through the competition's `spline`, and `validity` applies the
competition's rules. `builders` makes points from the encodings that generators search in.
"""
