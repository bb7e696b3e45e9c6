"""What became of a test, in the one shape that passes from the oracle to the results folder."""

from typing import Literal, NamedTuple

from farm.engine.results.runs import Outcome as Outcome

FailureKind = Literal["lane_departure", "collision", "stuck", "other"]
"""How a test failed. Only a lane departure is an OBE, and only an imported test fails in an `other` way."""

# A verdict's reason is for people, in the competition's words. Code looks at `Finding.failure`.
REASONS: dict[FailureKind | None, str] = {
    None: "Successful test",
    "lane_departure": "Car drove out of the lane",
    "collision": "Car collided with another road user",
    "stuck": "Car is not moving fast enough",
}


class Obe(NamedTuple):
    """Where the car left its lane, and the features of that stretch (NaN where a trace can't tell)."""

    side: Literal["left", "right"]
    segment: bytes  # float64 x, y pairs
    t: float
    x: float
    y: float
    dir_cov: float
    max_curv: float
    std_sa: float
    mean_lp: float
    max_lp: float


class Finding(NamedTuple):
    """What became of one road. Figures are None where nothing was driven."""

    outcome: Outcome
    reason: str = ""
    max_oob: float | None = None
    min_oob_distance: float | None = None
    duration_s: float = 0.0
    trace: bytes | None = None  # from `farm.driving.oracle.trace.pack`
    failure: FailureKind | None = None
    # Of a collision: whether the careful driver gets through the same scenario.
    avoidable: bool | None = None
    # These three are None where nobody else is on the road.
    min_gap_m: float | None = None
    min_ttc_s: float | None = None
    impact_kmh: float | None = None
    obe: Obe | None = None
    simulation_s: float = 0.0  # on the clock
    node: str | None = None
    simulator_version: str | None = None
    reused: bool = False  # answered from an earlier drive of the same road
    free_s: float = 0.0  # the clock time of the careful driver's drive, which nobody is charged; not stored
    printed: tuple[str, ...] = ()  # by a user's agent, for the run's log


class TestRecord(NamedTuple):
    """A test that was charged to its run. `number` is the `index` column: from 1, in the order submitted."""

    number: int
    road_points: bytes  # float64 x, y pairs, or a whole scenario: see `scenario.packing`
    finding: Finding
    charged_s: float
    generation_s: float = 0.0
    queue_wait_s: float = 0.0
    attempts: int = 0
