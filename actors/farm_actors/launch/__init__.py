"""The two ways to launch a farm: for one campaign (`one_off`), or to take jobs until stopped (`standing`).

This is the top of the Ray layer, where the parts are put together. Whoever launches a farm owns its actors
through a `Supervisor`, and `executors` gives each job's driver the executor of the job's track.
"""
