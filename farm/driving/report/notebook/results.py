"""What `farm.run` returns."""

import os
import re
from html import escape
from typing import TYPE_CHECKING, Any

from farm.core.errors import InputError
from farm.driving.report.notebook import tables
from farm.driving.results.folder import ResultsFolder
from farm.driving.results.parameters import with_parameters

if TYPE_CHECKING:
    from collections.abc import Mapping

    import pandas as pd
    from matplotlib.figure import Figure

    from farm.driving.analysis.measures.runs import StoredRun
    from farm.driving.analysis.measures.summary import Summary
    from farm.driving.report.maps.safety import Safety
    from farm.driving.report.notebook.stored_test import StoredTest


class Results:
    """A results folder as pandas tables, read afresh each time. `location` is its path or URI.

    Each table has a column for each key that a grid varies.
    """

    def __init__(self, location: str | os.PathLike[str]) -> None:
        self._folder = ResultsFolder.open(location)
        self.location = self._folder.location
        self.simulator = self._folder.simulator

    @property
    def tests(self) -> "pd.DataFrame":
        """A row per test. A recorded value whose name is a column already becomes `recorded_NAME`."""
        self._folder.warn_of_gaps()
        tests = self._frame("tests")
        return tests.join(tables.recorded(self._runs(), tests.columns), on=tables.TEST_KEY)

    @property
    def obes(self) -> "pd.DataFrame":
        """A row per OBE, with every feature of the map, and whether it is `distinct`."""
        return self._frame("obes").join(tables.obe_features(self._runs()), on=tables.TEST_KEY)

    @property
    def runs(self) -> "pd.DataFrame":
        """A row per run that has ended."""
        return self._frame("runs")

    @property
    def traces(self) -> "pd.DataFrame":
        """A row per drive that was kept, with an array for each field of `farm.Trace`."""
        traces = self._frame("traces")
        return traces.assign(signals=[dict(pairs or ()) for pairs in traces["signals"]])

    @property
    def summary(self) -> "pd.DataFrame":
        """Per tool and setup, in the report's order: totals, then the report's means and rank."""
        from farm.driving.analysis.measures.ranked_totals import ranked_totals

        return self._with_tool_columns(ranked_totals(self._folder))

    @property
    def measures(self) -> "pd.DataFrame":
        """A row per run, with each of the report's measures. Those of a run that doesn't count are NaN."""
        return self._with_tool_columns(tables.measures(self._scored()))

    @property
    def agents(self) -> "pd.DataFrame":
        """The ranking of the agents, wherever setups differ in nothing else."""
        return tables.agents(self._scored())

    @property
    def figures(self) -> "Mapping[str, Figure]":
        """The report's figures by name, as Matplotlib's. Each is drawn when it is asked for."""
        from farm.driving.report.campaign import campaign_page
        from farm.engine.report.export import Sheets

        return Sheets(campaign_page(self._scored(), everything=True))

    def compare(self, tool: str, measure: str | None = None) -> "pd.DataFrame":
        """One tool against each other, for each setup and main measure, or only this one.

        `p_holm` is corrected over that tool's comparisons alone, and `a12` is the chance that it does better.
        """
        return tables.comparisons(self._scored(measure), tool, measure)

    def test(
        self,
        tool: str | None = None,
        setup: str | None = None,
        repetition: int | None = None,
        index: int | None = None,
    ) -> "StoredTest":
        """One test, which plays in a notebook. It is picked as by `farm show`: failures come first."""
        from farm.driving.report.notebook.stored_test import StoredTest
        from farm.driving.report.show import pick

        return StoredTest(*pick(self._runs(), tool, setup, repetition, index))

    def safety(self, *setups: str, tool: str | None = None) -> "Safety":
        """Where a setup's agent is safe; for two setups, where one is worse. An only setup needs no name."""
        from farm.driving.analysis.measures.runs import matching
        from farm.driving.report.maps.safety import Safety

        runs, names = matching(self._runs(), "tool", tool), setups or self._folder.campaign.setups
        if len(names) > 2:
            raise InputError(f"Name one or two of the setups: {', '.join(names)}.")
        return Safety({name: matching(runs, "setup", name) for name in names})

    @property
    def estimates(self) -> "pd.DataFrame":
        """A row per setup of `farm estimate`."""
        import pandas as pd

        from farm.driving.analysis.estimates import estimates_in

        return pd.DataFrame(estimates_in(self._runs()))

    def _runs(self) -> "list[StoredRun]":
        from farm.driving.analysis.measures.runs import read_runs

        return read_runs(self._folder)

    def _scored(self, rank_by: str | None = None) -> "Summary":
        from farm.driving.analysis.measures.standings import Scoring
        from farm.driving.analysis.measures.summary import Summary

        return Summary.of([self.location], Scoring(rank_by=rank_by))

    def _frame(self, name: str) -> "pd.DataFrame":
        table = self._folder.table(name)
        if name == "tests":
            table = with_parameters(table, None, self._folder.campaign)
        return self._with_tool_columns(self._folder.with_setup_columns(table).to_pandas())

    def _with_tool_columns(self, table: "pd.DataFrame") -> "pd.DataFrame":
        """A grid leaves its keys in its tools' names. One that is already a column becomes `param_KEY`."""
        tools = self._folder.campaign.tools
        varied = dict.fromkeys(
            key
            for name, tool in tools.items()
            for key in tool.params
            if re.search(rf"[\[,]{re.escape(key)}=", name)
        )
        taken = {*table.columns, *(name for schema in self._folder.schemas.values() for name in schema.names)}
        for key in varied:
            values: dict[str, Any] = {name: tool.params.get(key) for name, tool in tools.items()}
            table[f"param_{key}" if key in taken else key] = [values.get(tool) for tool in table["tool"]]
        return table

    @property
    def _heading(self) -> str:
        return f"Results in {self._folder.store} (simulator: {self.simulator})"

    def __repr__(self) -> str:
        return f"{self._heading}\n{self.summary.to_string(index=False)}"

    def _repr_html_(self) -> str:
        table = self.summary.to_html(index=False, float_format="{:.4g}".format, na_rep="–", border=0)
        return f"<p>{escape(self._heading)}</p>{table}"
