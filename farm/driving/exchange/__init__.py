"""Whole experiments, to and from the layouts of other tools."""
