"""Measures and statistics, as pure functions of stored results."""
