"""A scenario as its author writes it: the road, the car's start, other road users and their manoeuvres.

A place is a distance along the road, a lane and an offset to the left. Lane 1 is next to the road's middle,
higher numbers lie to its right, and oncoming lanes count from −1. If the car starts in one of those,
traffic keeps left.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from farm.driving.scenario.setup import IDM, Setup

MAX_POINTS = 500
MAX_OTHERS = 32
MAX_MANOEUVRES = 32
MAX_DURATION_S = 4000.0
THE_CAR = "car"
"""The name by which a scenario refers to the car under test."""

Kind = Literal["car", "truck", "bus", "motorbike", "pedestrian", "obstacle"]
Scalar = bool | int | float | Annotated[str, Field(max_length=500)]
Name = Annotated[str, Field(min_length=1, max_length=100)]
Metres = Annotated[float, Field(ge=-1e7, le=1e7)]

# Length, width and height in metres. The car is that of the JRC's model of UN R157.
SIZES: dict[Kind, tuple[float, float, float]] = {
    "car": (4.3, 1.9, 1.5),
    "truck": (12.0, 2.5, 3.5),
    "bus": (12.0, 2.5, 3.2),
    "motorbike": (2.2, 0.9, 1.3),
    "pedestrian": (0.3, 0.5, 1.8),
    "obstacle": (1.0, 1.0, 1.0),
}


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid")


class When(_Part):
    """A moment: `delay_s` after all that is given holds. With nothing given, the start.

    `gap_m` and `headway_s` hold once `of` is nearer than that to `to`, along the road: bumper to bumper, or
    without `between_boxes` pivot to pivot. `to` is by default the road user whose manoeuvre this is. With
    `rising`, they must have been further apart before. `after` names a manoeuvre that has to be over.
    """

    at_s: float = 0.0
    gap_m: float | None = None
    headway_s: float | None = None
    of: Name = THE_CAR
    to: Name | None = None
    between_boxes: bool = True
    rising: bool = False
    after: Name | None = None
    delay_s: float = Field(0.0, ge=0)


class _Manoeuvre(_Part):
    name: Name | None = None
    when: When = When()


class SpeedChange(_Manoeuvre):
    """To `to_kmh`, or that much above the speed of `relative_to`: at a rate, in a time, or at once."""

    to_kmh: float
    relative_to: Name | None = None
    rate_mps2: float | None = Field(None, ge=0)
    duration_s: float | None = Field(None, ge=0)


class LaneChange(_Manoeuvre):
    """A move sideways to `offset_m` in `lane`, or in the same lane. `relative_to` adds that one's own offset.

    One of three sets the pace: the peak sideways speed, the peak sideways acceleration, or the duration.
    """

    lane: int | None = None
    offset_m: Metres = 0.0
    relative_to: Name | None = None
    shape: Literal["linear", "sinusoidal", "cubic"] = "sinusoidal"
    speed_mps: float | None = Field(None, ge=0)
    acceleration_mps2: float | None = Field(None, gt=0)
    duration_s: float | None = Field(None, ge=0)

    @model_validator(mode="after")
    def _one_pace(self) -> "LaneChange":
        if (self.speed_mps, self.acceleration_mps2, self.duration_s).count(None) != 2:
            raise ValueError("Give one of speed_mps, acceleration_mps2 and duration_s.")
        if self.acceleration_mps2 and (self.shape == "linear" or self.lane):
            raise ValueError("acceleration_mps2 is for a curved move within the lane.")
        if self.relative_to and not self.acceleration_mps2:
            raise ValueError("relative_to goes with acceleration_mps2.")
        return self


class Trajectory(_Manoeuvre):
    """Through points: seconds since it began, metres along the road, and metres left of its middle."""

    points: tuple[tuple[float, Metres, Metres], ...] = Field(min_length=2, max_length=MAX_POINTS)


Manoeuvre = SpeedChange | LaneChange | Trajectory


class _Placed(_Part):
    lane: int = 1
    along_m: Metres = 0.0
    offset_m: Metres = 0.0
    speed_kmh: float = 0.0
    # The box's middle lies this far ahead of the point that is placed and steered, such as the rear axle.
    pivot_m: float = Field(0.0, ge=-30, le=30)


class Start(_Placed):
    """The car under test at the start. Until `takes_over_s` it holds its lane and speed without its agent."""

    length_m: float = Field(SIZES["car"][0], gt=0, le=30)
    width_m: float = Field(SIZES["car"][1], gt=0, le=5)
    takes_over_s: float = Field(0.0, ge=0)


class Participant(_Placed):
    """Another road user: a box that follows its script, whatever the car does.

    Its size is by default its kind's.

    `heading_deg` is to the left of its lane's direction. Unless it `turns`, it moves sideways without
    turning.
    """

    name: Name
    kind: Kind = "car"
    length_m: float | None = Field(None, gt=0, le=100)
    width_m: float | None = Field(None, gt=0, le=100)
    heading_deg: float = 0.0
    turns: bool = True
    manoeuvres: tuple[Manoeuvre, ...] = Field((), max_length=MAX_MANOEUVRES)

    @property
    def size_m(self) -> tuple[float, float]:
        """Its length and width."""
        length, width, _ = SIZES[self.kind]
        return self.length_m or length, self.width_m or width


class Scenario(_Part):
    """One test: a road, who is on it, and its conditions.

    It ends at `end`, and after `duration_s` at the latest.

    `road` has points of the road's middle, and `conditions` are keys of a setup for this one test. Without a
    `car`, `others` or more lanes it is driven as a bare road is: from rest to the road's end.
    """

    road: tuple[tuple[Metres, Metres], ...] = Field(max_length=MAX_POINTS)
    lanes: int = Field(1, ge=1, le=8)
    oncoming_lanes: int | None = Field(None, ge=0, le=8)
    lane_width_m: float | None = Field(None, ge=2, le=10)
    median_m: float = Field(0.0, ge=0, le=50)
    car: Start | None = None
    others: tuple[Participant, ...] = Field((), max_length=MAX_OTHERS)
    conditions: dict[str, Scalar | None] = Field(default_factory=dict, max_length=20)
    duration_s: float = Field(60.0, gt=0, le=MAX_DURATION_S)
    end: When | None = None
    # What a family made it from.
    parameters: dict[Name, Scalar | None] = Field(default_factory=dict, max_length=100)

    @property
    def is_staged(self) -> bool:
        """False for a bare road with conditions of its own."""
        return bool(self.car or self.others or self.median_m or (self.lanes, self.oncoming) != (1, 1))

    @property
    def start(self) -> Start:
        """The car's start; by default at rest in the rightmost lane."""
        return self.car or Start(lane=self.lanes)

    @property
    def oncoming(self) -> int:
        """How many lanes run the other way."""
        return self.lanes if self.oncoming_lanes is None else self.oncoming_lanes

    def left_m(self, lane: int) -> float:
        """How far the middle of a lane is to the left of the road's."""
        away_m = self.median_m / 2 + (abs(lane) - 0.5) * (self.lane_width_m or 0.0)
        return -away_m if lane > 0 else away_m

    def facing_deg(self, other: Participant) -> float:
        """Its heading at the start, to the left of the road's direction."""
        return other.heading_deg + 180 * (other.lane * self.start.lane < 0)

    def replacing(self, **changes: Any) -> "Scenario":
        """An unchecked copy."""
        return self.model_copy(update=changes)

    def tobytes(self) -> bytes:
        """The scenario as it travels, like an array of road points."""
        return padded(self.model_dump_json(exclude_defaults=True).encode())


def setup_for(scenario: Scenario, setup: Setup) -> Setup:
    """The setup as a scenario changes it. Raises `InputError` for unknown conditions."""
    changes: dict[str, Any] = {"lane_width_m": scenario.lane_width_m or setup.lane_width_m}
    if scenario.is_staged:
        # A simulator's own driver sees nobody else, and cruise controls hold the limit.
        changes |= {
            "agent": setup.agent or IDM,
            "speed_limit_kmh": scenario.start.speed_kmh or setup.speed_limit_kmh,
        }
    return setup.replacing(**changes).under(scenario.conditions)


def padded(text: bytes) -> bytes:
    """JSON of an odd length, which tells it from a bare road's pairs of numbers."""
    return text if len(text) % 2 else text + b" "
