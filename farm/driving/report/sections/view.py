"""One contest as the sections see it."""

from dataclasses import dataclass, field
from functools import cached_property

from farm.driving.analysis.measures.kinds import Failure, failures_of
from farm.driving.analysis.measures.measures import Measure
from farm.driving.analysis.measures.runs import StoredRun
from farm.driving.analysis.measures.standings import Standings
from farm.driving.report.playback.cases import drive_case
from farm.engine.report.cases import Case
from farm.engine.report.palette import Colours
from farm.engine.report.table import Column
from farm.engine.statistics import Estimate

TOOL = Column("Tool", "tool")


@dataclass(frozen=True, eq=False)
class View:
    """A contest's standings, with what all its sections share. `suffix` keeps its file names apart."""

    standings: Standings
    colours: Colours
    suffix: str
    _cases: dict[tuple[StoredRun, int], Case] = field(default_factory=dict)

    @property
    def tools(self) -> list[str]:
        """All tools, the best first."""
        return list(self.standings.scored)

    @property
    def drawn_tools(self) -> list[str]:
        """The leading tools, as many as a figure has room for."""
        return self.standings.leading_tools

    @property
    def main_measures(self) -> list[Measure]:
        """Those that get intervals, box plots and tests, starting with the one that ranks."""
        return [self.standings.scoring.measures[key] for key in self.standings.main_keys]

    @property
    def has_traffic(self) -> bool:
        """Whether collisions are what the tools look for, and not OBEs."""
        return self.standings.contest.has_traffic

    @cached_property
    def failures(self) -> list[Failure]:
        """Every failed test, also of runs that didn't finish, the best tool's first."""
        runs = self.standings.contest.runs
        return [failure for tool in self.tools for run in runs[tool] for failure in failures_of(run)]

    def tool_of(self, run: StoredRun) -> str:
        """The name that a run's tool has here, which differs from its own where two folders share one."""
        return self._tools_by_run[run]

    @cached_property
    def _tools_by_run(self) -> dict[StoredRun, str]:
        return {run: tool for tool, runs in self.standings.contest.runs.items() for run in runs}

    def case(self, run: StoredRun, position: int) -> Case:
        """What plays a test. Every row and picture of it gets the same."""
        if (run, position) not in self._cases:
            self._cases[run, position] = drive_case(run, position, self.colours[self.tool_of(run)])
        return self._cases[run, position]

    def name(self, stem: str) -> str:
        """The file name of one of the contest's items."""
        return f"{stem}-{self.suffix}"

    def title(self, text: str) -> str:
        """The title of one of the contest's items."""
        return f"{text} ({self.standings.contest.name})"

    def column(self, key: str) -> Column:
        """A table column for a measure."""
        measure = self.standings.scoring.measures[key]
        return Column(measure.title, digits=measure.digits)

    def estimate(self, tool: str, key: str) -> Estimate:
        """A tool's mean with its interval."""
        return self.standings.scores(key, [tool]).estimate(tool)
