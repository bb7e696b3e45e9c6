"""Results folders scored, and that as JSON."""

import math
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from farm.driving.analysis.measures import scores
from farm.driving.analysis.measures.caveats import caveats
from farm.driving.analysis.measures.contests import gather
from farm.driving.analysis.measures.standings import Scoring, Standings
from farm.driving.results.folder import ResultsFolder
from farm.engine.statistics import TESTS


@dataclass(frozen=True)
class Summary:
    """The standings of every contest in some results folders. `notes` says what was pooled or kept apart."""

    folders: list[ResultsFolder]
    scoring: Scoring
    standings: list[Standings]
    notes: list[str]

    @classmethod
    def of(
        cls,
        locations: Sequence[str | os.PathLike[str]],
        scoring: Scoring | None = None,
        has_rivals: bool = False,
    ) -> "Summary":
        """Read and score folders. One that is named twice counts once."""
        scoring = scoring or Scoring()
        folders = list({folder.location: folder for folder in map(ResultsFolder.open, locations)}.values())
        contests, notes = gather(folders, has_rivals)
        notes += caveats([run for contest in contests for run in contest.all_runs()])
        return cls(folders, scoring, [Standings(contest, scoring) for contest in contests], notes)

    @property
    def simulator(self) -> str:
        """The simulator's label, or all of them."""
        return ", ".join(dict.fromkeys(folder.simulator for folder in self.folders))

    def as_json(self) -> dict[str, Any]:
        """Strict JSON: None stands for undefined."""
        axes = self.scoring.axes
        maps = {"coverage": axes, "score_2022": scores.axes_2022(axes), "score_2023": scores.axes_2023(axes)}
        return {
            "simulator": self.simulator,
            "tools": [_entry(standings, tool) for standings in self.standings for tool in standings.scored],
            "significance": [_significance(standings) for standings in self.standings],
            "ranked_by": next((one.rank_by for one in self.standings), self.scoring.rank_by),
            "partial": self.scoring.partial,
            "feature_maps": {name: [asdict(axis) for axis in chosen] for name, chosen in maps.items()},
            "notes": self.notes,
        }


def _entry(standings: Standings, tool: str) -> dict[str, Any]:
    means = {key: standings.mean(tool, key) for key in standings.scoring.measures}
    return {
        "tool": tool,
        "setup": standings.contest.setup_name,
        **standings.contest.grid_values,
        **{key: _defined(mean) for key, mean in means.items()},
        "intervals": {
            key: [_defined(end) for end in standings.scores(key, [tool]).estimate(tool)[1:]]
            for key in standings.main_keys
        },
        "pooled_coverage": standings.pooled_coverage(tool),
        "rank": standings.ranks[tool],
        "ranked_by": standings.rank_by,
        "runs": dict(standings.statuses(tool)),
        "scored_runs": len(standings.scored[tool]),
        "simulator": standings.contest.simulator,
        "folders": list(dict.fromkeys(str(run.folder.store) for run in standings.contest.runs[tool])),
    }


def _significance(standings: Standings) -> dict[str, Any]:
    comparisons = {
        key: standings.scores(key, standings.leading_tools).comparison() for key in standings.main_keys
    }
    return {
        "setup": standings.contest.setup_name,
        "simulator": standings.contest.simulator,
        **standings.verdict._asdict(),
        "test": TESTS[standings.scoring.test],
        "measures": {
            key: {
                "friedman_p": _defined(comparison.friedman_p),
                "pairs": [
                    pair._asdict() | {"p_conover": _defined(pair.p_conover)} for pair in comparison.pairs
                ],
            }
            for key, comparison in comparisons.items()
        },
    }


def _defined(number: float) -> float | None:
    return number if math.isfinite(number) else None
