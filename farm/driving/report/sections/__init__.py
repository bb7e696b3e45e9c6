"""The sections of a campaign's report.

Each takes a `View`, which is the standings of the tools under one setup, and returns tables, figures and
remarks. The scores come from `farm.driving.analysis.measures`.
"""
