"""What the farm asks of a simulator."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from farm.driving.oracle.trace import Trace
    from farm.driving.scenario.roads.road import Road
    from farm.driving.scenario.setup import Setup


class Simulator(Protocol):
    """Drives one road at a time.

    Optionally it has `start()`, called once before the first drive, `close()`, called last, and a
    `version` string that is stored with each test. After any exception from `start` or `drive` the
    object is closed and replaced by a new one, and the test is retried.
    """

    def drive(self, road: "Road", setup: "Setup") -> "Trace":
        """Drive from the start pose until the goal, or until the oracle has a verdict."""
        ...


@dataclass(frozen=True)
class Slot:
    """A simulator's place in the pool. `number` counts from 0 and is unique among live instances."""

    number: int = 0
    node: str = "localhost"
    gpu_ids: tuple[str, ...] = ()
