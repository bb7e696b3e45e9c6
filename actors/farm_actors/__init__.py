"""The farm on Ray: actors and tasks that pass messages, while plain code in `farm` decides.

Each package imports only those before it. `cluster` starts Ray and knows its nodes; `jobs` connects a job's
driver to the metrics actor, for any track; `driving` has that track's scheduler, simulators and generator
tasks; `launch` puts them together into a farm.
"""
