"""What a stored drive says under another tolerance."""

import numpy as np

from farm.driving.oracle.episode import describe_obe
from farm.driving.oracle.records import REASONS, Finding, TestRecord
from farm.driving.oracle.trace import pack, unpack
from farm.driving.scenario.roads.points import is_scenario, unpack_points
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup


def rejudged(record: TestRecord, old: Setup, tolerance: float) -> Finding | None:
    """The test's finding under `tolerance`, or None if only a new drive can tell.

    It reads the stored shares. Judging the stored poses again could move a verdict, since they are rounded.
    """
    finding = record.finding
    if finding.outcome not in ("pass", "fail") or tolerance == old.oob_tolerance:
        return finding
    exceeds = (finding.max_oob or 0.0) > tolerance
    if tolerance > old.oob_tolerance:
        return None if finding.failure == "lane_departure" and not exceeds else finding
    if not exceeds:
        return finding
    if is_scenario(record.road_points):
        return None
    trace = unpack(finding.trace) if finding.trace else None
    if trace is None or trace.oob_percentage is None or trace.oob_distance is None:
        return None
    # The last observation keeps its verdict: the goal and a stuck car come before an OBE.
    beyond = np.flatnonzero(trace.oob_percentage[:-1] > tolerance)
    if not len(beyond):
        return finding
    count = int(beyond[0]) + 1
    cut = trace.head(count)
    return finding._replace(
        outcome="fail",
        reason=REASONS["lane_departure"],
        failure="lane_departure",
        max_oob=float(trace.oob_percentage[:count].max()),
        min_oob_distance=float(trace.oob_distance[:count].min()),
        duration_s=float(cut.t[-1]),
        trace=pack(cut),
        obe=describe_obe(Road.from_points(unpack_points(record.road_points), old.lane_width_m), cut),
    )
