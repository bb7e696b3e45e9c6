"""The generator's side of a run.

`inspection` checks a tool without running it, and `dry_run` tries it out. `launch` starts it with a `run`,
here or in another `interpreter`, where it is a `guest` that gets its geometry from `services`.
An author's tool on a standing farm is `sandboxed`: there `in_sandbox` launches it.
"""
