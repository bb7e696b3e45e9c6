"""What the scheduler tells the metrics actor, in order."""

from typing import NamedTuple

from farm.driving.oracle.records import TestRecord
from farm.engine.recovery.attempts import AttemptId
from farm.engine.recovery.faults import Fault


class Charged(NamedTuple):
    """A test was charged, and is to be stored."""

    attempt_id: AttemptId
    record: TestRecord


class Waiting(NamedTuple):
    """A test was driven, and waits to be charged behind one that is still in flight. It is to be kept."""

    attempt_id: AttemptId
    record: TestRecord


Event = Charged | Waiting | Fault
