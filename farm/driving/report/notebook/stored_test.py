"""One stored test, which draws itself in a notebook."""

from contextlib import suppress
from html import escape

from farm.core.errors import InputError
from farm.driving.analysis.measures.runs import StoredRun, polylines
from farm.driving.report.show import file_of_test
from farm.driving.report.stored_drive import read_drive


class StoredTest:
    """A test's `outcome`, `reason`, `road_points`, `scenario` and `trace`. The last two may be None."""

    def __init__(self, run: StoredRun, position: int) -> None:
        self._run, self._position = run, position
        drive = read_drive(run, position)
        self.index, self.road_points, self.trace = (
            drive.index,
            polylines(run.test_rows["road_points"].slice(position, 1))[0],
            drive.trace,
        )
        self.scenario = run.scenario(position)
        self.outcome, self.reason = run.column("outcome")[position], run.column("reason")[position]

    def __repr__(self) -> str:
        return f"<Test {self.index} of run {self._run.key} on {self._run.simulator}: {self.outcome}>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        """The playback where there is a trace, and a still for viewers that show no pages."""
        bundle = {"image/svg+xml": file_of_test(self._run, self._position, "svg").decode()}
        with suppress(InputError):
            page = escape(file_of_test(self._run, self._position, "html").decode())
            style = "width:100%;height:760px;border:0"
            bundle["text/html"] = f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'
        return bundle
