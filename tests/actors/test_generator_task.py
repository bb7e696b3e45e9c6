from types import SimpleNamespace

import pytest
from ray.exceptions import RayActorError, RayTaskError

from farm.engine.recovery.attempts import Lost
from farm.engine.results.runs import RunRecord
from farm_actors.driving import generator_task


@pytest.mark.parametrize(
    ("error", "ending"),
    [
        (RayTaskError("keep_file", "", OSError("No space")), Lost("Its files could not be kept: No space")),
        (RayActorError(), "abandoned"),
    ],
)
def test_run_whose_files_do_not_arrive_is_not_done(monkeypatch, error, ending):
    def fail():
        raise error

    monkeypatch.setattr(generator_task, "kill_descendants", lambda: None)
    attempt = SimpleNamespace(_send_files=fail, _send_output=lambda final: None)

    assert generator_task._Attempt._wrap_up(attempt, RunRecord("done")) == ending
