"""What no competition owns: tools × setups × repetitions, from a campaign file to a report.

A competition plugs in as a `Track` (`track.py`). The engine gives it seeds, shards and resuming (`planning`),
a results folder (`results`), recovery from lost processes (`recovery`), statistics and the report's page kit.
It knows no road and no Ray.
"""
