"""Fits the built-in simulator to recorded drives, and measures how well it predicts them."""
