"""Drives scenarios in this process, and makes up valid ones."""

from hypothesis import strategies as st

from farm import LaneChange, Participant, Scenario, Setup, SpeedChange, Start, Trajectory, When
from farm.driving.oracle.trace import unpack
from farm.driving.scenario.rules import broken_rule
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.driving.simulators.runner import SimulatorRunner

STRAIGHT = ((0, 0), (2000, 0))
CURVED = ((0, 0), (150, 10), (300, 60), (450, 90), (700, 60))
RUNNER = SimulatorRunner(BuiltinSpec())
BLIND = "pure-pursuit"


def drive(scenario, agent=None, runner=RUNNER, **setup):
    """The finding and its trace."""
    setup = Setup(agent=agent, **setup)
    assert broken_rule(scenario, setup) == ""
    finding = runner.test(*runner.prepare(scenario, setup))
    return finding, unpack(finding.trace)


def motorway(*others, kmh=60, **more):
    more = {"road": STRAIGHT, "duration_s": 12, "car": Start(lane=2, speed_kmh=kmh)} | more
    return Scenario(lanes=2, lane_width_m=3.5, others=others, **more)


def _tenths(low, high):
    return st.integers(10 * low, 10 * high).map(lambda tenths: tenths / 10)


_WHEN = st.one_of(
    st.builds(When, at_s=_tenths(0, 4), delay_s=_tenths(0, 1)),
    st.builds(When, gap_m=_tenths(5, 60), rising=st.booleans(), between_boxes=st.booleans()),
    st.builds(When, headway_s=_tenths(1, 3)),
)
_MANOEUVRE = st.one_of(
    st.builds(SpeedChange, when=_WHEN, to_kmh=_tenths(0, 90), rate_mps2=_tenths(1, 9)),
    st.builds(
        SpeedChange, when=_WHEN, to_kmh=_tenths(-9, 9), relative_to=st.just("car"), duration_s=_tenths(1, 3)
    ),
    st.builds(
        LaneChange,
        when=_WHEN,
        lane=st.sampled_from([1, 2]),
        shape=st.sampled_from(["linear", "sinusoidal", "cubic"]),
        speed_mps=_tenths(0, 3),
    ),
    st.builds(LaneChange, when=_WHEN, offset_m=_tenths(-2, 2), acceleration_mps2=_tenths(1, 3)),
    st.builds(Trajectory, when=_WHEN, points=st.just(((0, 90, -9), (3, 95, -4), (5, 99, 0)))),
)


@st.composite
def scenarios(draw):
    others = [
        Participant(
            name=f"${count} <&>",
            kind=draw(st.sampled_from(["car", "truck", "bus", "motorbike"])),
            lane=draw(st.sampled_from([1, 2, -1])),
            along_m=40 * count + draw(_tenths(0, 20)),
            speed_kmh=draw(_tenths(0, 80)),
            pivot_m=draw(_tenths(0, 2)),
            turns=draw(st.booleans()),
            manoeuvres=draw(st.lists(_MANOEUVRE, max_size=2)),
        )
        for count in range(1, draw(st.integers(1, 4)))
    ]
    return motorway(
        *others,
        road=draw(st.sampled_from([STRAIGHT, CURVED])),
        car=Start(lane=2, along_m=5, speed_kmh=draw(_tenths(10, 100)), takes_over_s=draw(_tenths(0, 2))),
        median_m=draw(st.sampled_from([0, 3])),
        conditions=draw(st.sampled_from([{}, {"friction": 0.5}, {"visibility_m": 40}])),
        duration_s=6,
    )
