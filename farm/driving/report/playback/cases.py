"""A test as a case of a report: it plays there, or gives the command that plays it."""

import shlex
from collections.abc import Sequence

from farm.driving.analysis.measures.runs import StoredRun
from farm.driving.report.playback.player import player
from farm.driving.report.playback.scene import file_stem, scene_of, title_of
from farm.engine.report.cases import Case, Widget

_PICTURES = 12


def drive_case(
    run: StoredRun, position: int, colour: str, title: str = "", rivals: Sequence[StoredRun] = ()
) -> Case:
    """The test in a row of a run's tests. Without a stored trace, its command draws the road."""
    index = run.test_rows["index"][position].as_py()

    def make() -> Widget | None:
        scene = scene_of(run, position, rivals)
        return player(scene, colour, pictures=_PICTURES) if scene else None

    flags = [
        word
        for flag, value in {**run.key._asdict(), "index": index}.items()
        for word in (f"--{flag}", str(value))
    ]
    out = f"{file_stem(run, index)}.{'html' if index in run.traced else 'svg'}"
    command = shlex.join(["farm", "show", str(run.folder.store), *flags, "--out", out])
    return Case(title or title_of(run, index), "Play", make if index in run.traced else lambda: None, command)
