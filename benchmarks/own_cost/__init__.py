"""What the farm itself costs, at the start, for each test and for each worker.

The farm runs as a user would run it, in processes of its own, and is measured from outside.
"""
