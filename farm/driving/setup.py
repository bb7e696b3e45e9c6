"""A setup: the conditions that a run is held under."""

from typing import Annotated, Any, ClassVar

from pydantic import Field, PlainSerializer, PlainValidator, field_validator

from farm.engine.campaign.budget import Budget
from farm.engine.campaign.section import Deadline, Seconds, Section

MAX_REPETITIONS = 10_000


def _budget(value: Any) -> Budget:
    return value if isinstance(value, Budget) else Budget.parse(str(value))


class Setup(Section):
    """The map, the driver, the oracle's tolerance and the budget. Lengths are in metres."""

    aliases: ClassVar[dict[str, str]] = {"lane_width": "lane_width_m"}

    map_size: int = Field(200, ge=50, le=1000)
    lane_width_m: float = Field(4.0, ge=2, le=10)
    speed_limit_kmh: float | None = Field(70.0, ge=5, le=400)
    aggression: float = Field(0.7, ge=0.1, le=2)
    oob_tolerance: float = Field(0.85, ge=0, le=1)
    agent: str | None = None
    budget: Annotated[Budget, PlainValidator(_budget), PlainSerializer(str)] = Budget("tests", 150)
    generation_budget: Deadline = 3600.0
    test_charge_s: Seconds = 30.0
    invalid_charge_s: Seconds = 1.0
    repetitions: int = Field(1, ge=1, le=MAX_REPETITIONS)

    @field_validator("speed_limit_kmh", mode="before")
    @classmethod
    def _no_limit(cls, value: Any) -> Any:
        return (
            None
            if str(value).strip().lower() in {"none", "null", "off", "false", "inf", "0", "0.0"}
            else value
        )

    @property
    def speed_limit_mps(self) -> float | None:
        """The speed limit in the simulators' unit, or None for no limit."""
        return None if self.speed_limit_kmh is None else self.speed_limit_kmh / 3.6
