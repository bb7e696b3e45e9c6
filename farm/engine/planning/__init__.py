"""From a campaign file, or a results folder, to the work still to do.

`loading` finds a file's track, `plan` checks a campaign and deals out its shards, `resuming` works out what a
folder lacks, and `merging` joins shards. Nothing here runs a tool.
"""
