"""Fits the built-in simulator to recorded drives, and measures how well it predicts them.

`calibrate` takes the recordings from `reading`, keeps some apart (`split`), has `fit` find a profile on the
rest, and reports its `figures` on those kept apart.
"""
