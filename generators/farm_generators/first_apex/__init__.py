"""Apex's first version, which only finishes the campaigns that it began. Its roads must never change.

For `proposals`, `driver_model` predicts the drive and `residuals` corrects it. `hazard` turns that into a
chance of failing, and `novelty` weighs it against the failures found so far. `search` is the loop.
"""
