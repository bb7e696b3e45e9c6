"""What a folder holds, counted for each tool and setup."""

from typing import TYPE_CHECKING

from farm.driving.results.folder import ResultsFolder

if TYPE_CHECKING:
    import pandas as pd

_COUNTS = ["runs", "done", "tests", "invalid", "errors", "obes", "collisions", "avoidable"]


def totals(folder: ResultsFolder) -> "pd.DataFrame":
    """Per tool and setup: runs planned and done, and totals of tests, invalid roads, errors and OBEs.

    With other road users there are also `collisions`, and how many of them were `avoidable`.
    """
    import pandas as pd

    group = ["tool", "setup"]
    test_key = [*group, "repetition", "index"]
    tests = folder.table("tests", [*test_key, "outcome", "failure", "avoidable", "min_gap_m"]).to_pandas()
    runs = folder.table("runs").to_pandas()
    counted = [
        pd.DataFrame(folder.runs(), columns=[*group, "repetition"]),
        runs[runs["status"] == "done"],
        tests,
        tests[tests["outcome"] == "invalid"],
        tests[tests["outcome"] == "error"],
        folder.table("obes", test_key).to_pandas().merge(tests, on=test_key),
    ]
    if tests["min_gap_m"].notna().any():
        counted += [tests[tests["failure"] == "collision"], tests[tests["avoidable"].eq(True)]]
    sizes = [rows.groupby(group, sort=False).size() for rows in counted]
    table = pd.DataFrame(
        {name: size.reindex(sizes[0].index) for name, size in zip(_COUNTS, sizes, strict=False)}
    )
    table = table.fillna(0).astype(int).reset_index()
    columns = folder.campaign.setup_columns()
    return table.assign(**{name: table["setup"].map(values) for name, values in columns.items()})
