"""The name of one attempt at a run."""

from typing import NamedTuple

from farm.engine.campaign.runs import RunKey


class AttemptId(NamedTuple):
    """Names one attempt at a run. Messages with an earlier attempt's attempt_id are dropped."""

    job: str
    key: RunKey
    attempt: int
