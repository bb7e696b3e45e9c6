"""The two promises: a program written against a release keeps working, and what a release stored opens whole.

`client/` is what a user of the release might have written. `record.py`, run by the release's own Python,
put what the release made of it in `6e25e2d/`. Never edit or record either again to make a test pass.
"""
