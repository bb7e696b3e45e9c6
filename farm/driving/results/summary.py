"""A folder's tables as stored, and their totals. `farm.Results` adds scores and pictures to these."""

import os
from typing import TYPE_CHECKING

from farm.driving.results.folder import ResultsFolder

if TYPE_CHECKING:
    import pandas as pd

_COUNTS = ["runs", "done", "tests", "invalid", "errors", "obes"]


class Results:
    """A results folder as pandas tables, read afresh each time. `location` is its path or URI."""

    def __init__(self, location: str | os.PathLike[str]) -> None:
        self._folder = ResultsFolder.open(location)
        self.location = self._folder.location
        self.simulator = self._folder.simulator

    @property
    def tests(self) -> "pd.DataFrame":
        """A row per test."""
        self._folder.warn_of_gaps()
        return self._frame("tests")

    @property
    def obes(self) -> "pd.DataFrame":
        """A row per OBE."""
        return self._frame("obes")

    @property
    def runs(self) -> "pd.DataFrame":
        """A row per run that has ended."""
        return self._frame("runs")

    @property
    def summary(self) -> "pd.DataFrame":
        """The folder's `totals`."""
        return totals(self._folder)

    def _frame(self, name: str) -> "pd.DataFrame":
        return self._folder.with_setup_columns(self._folder.table(name)).to_pandas()


def totals(folder: ResultsFolder) -> "pd.DataFrame":
    """Per tool and setup: runs planned and done, and totals of tests, invalid roads, errors and OBEs."""
    import pandas as pd

    group = ["tool", "setup"]
    test_key = [*group, "repetition", "index"]
    tests = folder.table("tests", [*test_key, "outcome"]).to_pandas()
    runs = folder.table("runs").to_pandas()
    counted = [
        pd.DataFrame(folder.runs(), columns=[*group, "repetition"]),
        runs[runs["status"] == "done"],
        tests,
        tests[tests["outcome"] == "invalid"],
        tests[tests["outcome"] == "error"],
        folder.table("obes", test_key).to_pandas().merge(tests, on=test_key),
    ]
    sizes = [rows.groupby(group, sort=False).size() for rows in counted]
    table = pd.DataFrame(
        {name: size.reindex(sizes[0].index) for name, size in zip(_COUNTS, sizes, strict=True)}
    )
    table = table.fillna(0).astype(int).reset_index()
    columns = folder.campaign.setup_columns()
    return table.assign(**{name: table["setup"].map(values) for name, values in columns.items()})
