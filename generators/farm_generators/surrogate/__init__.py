"""What apex learns while it searches, so that it can rank roads without driving them.

For candidate `shapes`, `driver_model` predicts the drive and `residuals` corrects it. `hazard` turns that
into a chance of failing, and `novelty` weighs it against the failures found so far.
"""
