"""The least road that still shows a failure, which `farm minimize` asks for.

`shrinker.py` decides which roads to try, `generator.py` has them driven as a run of the farm, and
`minimizing.py` sets those runs up and stores what they found.
"""
