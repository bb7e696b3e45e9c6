"""Which of some agents is safer on the same roads, which `farm compare` asks.

`comparing.py` has the roads driven, `pairs.py` sets each agent against the baseline, and `search.py` looks
for new roads that tell them apart. `report.py` and `junit.py` write the answer for people and for CI.
"""
