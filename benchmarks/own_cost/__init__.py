"""What the farm itself costs, at the start, for each test and for each worker, beside an earlier release.

Both farms run as a user would run them, in processes of their own, and are measured from outside.
"""
