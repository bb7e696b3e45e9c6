"""`farm validate`."""

import json
from collections import Counter

from farm.cli import options as flag
from farm.cli.printing import id_width, say, tally
from farm.core.wording import one_line


def validate(
    files: flag.RoadFiles,
    map_size: flag.RoadMapSize = None,
    lane_width: flag.LaneWidth = None,
    scenario: flag.Family = None,
    place: flag.Place = False,
    as_json: flag.JsonLines = False,
) -> None:
    """Check roads against the competition's rules, and scenarios against theirs."""
    from farm.driving.formats.road_files import placing
    from farm.driving.formats.road_files.conditions import setups_of
    from farm.driving.scenario.rules import broken_rule

    flags = flag.setup(map_size=map_size, lane_width_m=lane_width)
    entries = flag.tests_in(files, scenario, flags)
    setups = setups_of(entries, flags)
    entries = placing.place(entries, setups) if place else entries
    width, counts = id_width([entry.id for entry in entries]), Counter[str]()
    for entry, setup in zip(entries, setups, strict=True):
        valid = not (reason := entry.refusal or broken_rule(entry.test, setup))
        counts[word := "valid" if valid else "invalid"] += 1
        if as_json:
            print(json.dumps({"id": entry.id, "valid": valid, "reason": reason}))
        else:
            print(f"{one_line(entry.id):{width}}  {word:7}  {reason}".rstrip())
    rooms = dict.fromkeys(
        f"on a {setup.map_size} m map with {setup.lane_width_m:g} m lanes" for setup in setups
    )
    say(tally(counts, " or ".join(rooms)))
