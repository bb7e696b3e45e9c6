"""Reads roads, and what is recorded about their tests, from the files that people have.

`roads.read_roads` is the way in. It picks a reader by a file's contents: JSON, CSV, Parquet or OpenDRIVE.
A reader yields rows, which `entry.py` turns into one kind of entry. Whole experiments, with their tools
and setups, are the business of `farm.driving.formats.experiments`.
"""
