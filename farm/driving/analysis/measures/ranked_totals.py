"""A campaign's totals beside the report's main measures, for the terminal and for notebooks."""

import pandas as pd

from farm.driving.analysis.measures.contests import gather
from farm.driving.analysis.measures.standings import Scoring, Standings
from farm.driving.results.folder import ResultsFolder
from farm.driving.results.totals import totals

_MEANS = ["distinct_obes", "coverage", "sparseness"]


def ranked_totals(folder: ResultsFolder, known: list[Standings] | None = None) -> pd.DataFrame:
    """A row per tool and setup, in the leaderboard's order. The measures are means per run.

    The folder is scored for it, unless its standings are `known`.
    """
    known = known or [Standings(contest, Scoring()) for contest in gather([folder])[0]]
    means = _MEANS + ["distinct_avoidable"] * any(one.contest.has_traffic for one in known)
    rows = [
        [tool, standings.contest.setup_name, *(standings.mean(tool, key) for key in means), rank]
        for standings in known
        for tool, rank in standings.ranks.items()
    ]
    key, counted = ["tool", "setup"], totals(folder)
    scored = pd.DataFrame(rows, columns=[*key, *means, "rank"]).astype({"rank": float})
    # Imported runs of one tool may come from several simulators, whose means must not be mixed.
    table = scored[key].drop_duplicates().merge(counted, on=key)
    return table.merge(scored.drop_duplicates(key, keep=False), on=key, how="left")
