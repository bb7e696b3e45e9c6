"""What the scheduler tells the metrics actor, in order."""

from typing import NamedTuple

from farm.driving.records import TestRecord
from farm.engine.recovery.attempts import AttemptId


class Charged(NamedTuple):
    """A test was charged, and is to be stored."""

    attempt_id: AttemptId
    record: TestRecord


class Trouble(NamedTuple):
    """A simulator or a node failed; `attempt_id` names the run that it hit, if any."""

    message: str
    node: str
    attempt_id: AttemptId | None = None


Event = Charged | Trouble
