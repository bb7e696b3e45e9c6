"""The generator's side of a run.

A `tool` is a generator as a campaign enters it, and `inspection` checks it without running it. `launch`
starts it with a `run`, here or in another `interpreter`, whose requests `services` answers.
An author's tool on a standing farm is `sandboxed`: there `in_sandbox` launches it.
"""
