"""What any part of the farm may need: errors, durations, wording, logs, reading a file, owning processes.

It imports nothing else of the farm.
"""
