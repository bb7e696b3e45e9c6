"""Safety maps as a `figure`, and as an `explorer` in which the reader chooses the other parameters."""
