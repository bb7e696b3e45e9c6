"""Whether a campaign's failures happen again, which `farm verify` asks.

`replaying.py` drives the failed roads again as campaigns of their own, and `verdicts.py` compares each
failure with its new drives. `perturbing.py` makes the slightly different roads that measure robustness.
"""
