"""Apex against its rivals, by the report's own measures: `python -m benchmarks.generators FOLDER`.

Each of the `entrants` runs under each of the `conditions`. `measuring` reduces a run to its figures, on a
`shared_simulator`, and `robustness` counts the failures that hold up. `kept_runs` stores them, so that no run
is made twice. `comparison` sets apex against the best rival, and the `command` prints the `tables`.
"""
