"""The two promises: a program written against a release keeps working, and what a release stored opens whole.

`client/` is what a user of the release might have written. `record.py`, run by the release's own Python,
put what it made of that in the folder named after it. Never edit or record either again to make a test pass.
Only a break that CHANGELOG.md names, or a name that the manual doesn't show, is taken out of a recording.
"""
