"""What any part of the farm may need: errors, durations, wording, logs, files, processes and users' code.

It imports nothing else of the farm.
"""
