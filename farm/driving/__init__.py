"""The road-generation track: generators make roads, simulators drive them, and an oracle judges the drives.

From the bottom up: `roads`, `oracle`, `simulators` and `scheduling` carry out one test; `generator` is the
tool's side of it; `campaign` and `results` describe and store many; `measures` and `report` compare the
tools. `track.py` hands all this to the engine.
"""
