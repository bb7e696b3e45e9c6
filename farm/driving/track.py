"""Road generation as a track of the engine."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from farm.core.wording import count_of, one_line
from farm.driving.campaign.campaign import Campaign
from farm.driving.campaign.estimate import describe_estimate
from farm.driving.results.folder import ResultsFolder
from farm.driving.results.run_files import RunFiles
from farm.driving.results.totals import totals
from farm.engine.campaign.identity import Identity
from farm.engine.campaign.runs import RunKey
from farm.engine.hosting import Hosting
from farm.engine.track import TextTable, Track

if TYPE_CHECKING:
    from farm.driving.analysis.measures.standings import Standings

_COUNTS = {
    "tests": "Tests",
    "invalid": "Invalid",
    "errors": "Errors",
    "obes": "OBEs",
    "collisions": "Collisions",
    "avoidable": "Avoidable",
}
# Each with its heading and its decimals.
_MEANS = {
    "rank": ("Rank", 0),
    "distinct_avoidable": ("Distinct avoidable collisions", 1),
    "coverage": ("Coverage", 1),
    "distinct_obes": ("Distinct OBEs", 1),
    "sparseness": ("Sparseness", 2),
}


class DrivingTrack(Track[Campaign]):
    """Generators make roads for simulators to drive. Its runs have no stages: they talk to the scheduler."""

    folder_type = ResultsFolder
    files_type = RunFiles

    @property
    def hosting(self) -> Hosting[Campaign]:
        from farm.driving.hosting import DrivingHosting

        return DrivingHosting()

    def check(self, campaign: Campaign) -> dict[str, str]:
        from farm.driving.before_start import check_campaign
        from farm.driving.generators.inspection import source_digest

        check_campaign(campaign)
        return {name: source_digest(tool) for name, tool in campaign.tools.items()}

    def check_to_submit(self, campaign: Campaign) -> None:
        from farm.driving.before_start import check_campaign

        check_campaign(campaign, runs_here=False)

    def identities(self, campaign: Campaign) -> dict[str, Identity]:
        return campaign.identities()

    def estimate(self, campaign: Campaign, runs: list[RunKey]) -> list[str]:
        return describe_estimate(campaign, runs)

    def prepare_report(self, campaign: Campaign) -> None:
        from farm.driving.scenario.roads.road import interpolate
        from farm.engine.statistics import MIN_REPETITIONS

        import_module("farm.driving.report.write")
        super().prepare_report(campaign)
        interpolate([(0, 0), (50, 0)])
        if len(campaign.runs()) >= MIN_REPETITIONS:
            import_module("scipy.stats")

    def write_report(self, location: str) -> list[str]:
        from farm.driving.report.write import write_report

        write_report(location)
        return []

    def export(self, location: str, out: Path) -> str:
        from farm.driving.formats.experiments import competition
        from farm.driving.formats.experiments.exporting import export_runs

        return count_of(export_runs(location, out, competition.write_run), "test")

    def conclude(self, location: str) -> tuple[list[str], list[TextTable]]:
        from farm.driving.report.write import write_report

        summary = write_report(location)
        return [], self._totals(summary.folders[0], summary.standings)

    def totals(self, location: str) -> list[TextTable]:
        return self._totals(ResultsFolder.open(location))

    @staticmethod
    def _totals(folder: ResultsFolder, standings: "list[Standings] | None" = None) -> list[TextTable]:
        from farm.driving.analysis.measures.ranked_totals import ranked_totals

        table = ranked_totals(folder, standings)
        counts = [name for name in _COUNTS if name in table]
        rows = [
            [tool, setup, f"{done}/{runs}", *map(str, values)]
            for tool, setup, runs, done, *values in table[["tool", "setup", "runs", "done", *counts]].values
        ]
        scored = table.dropna(subset="distinct_obes")
        shown = [name for name in _MEANS if name in table]
        if "distinct_avoidable" in table and not table["obes"].any():
            shown = shown[:2]
        means = [
            [
                row["tool"],
                row["setup"],
                *(f"{row[key]:.{_MEANS[key][1]}f}".replace("nan", "–") for key in shown),
            ]
            for row in scored.to_dict("records")
        ]
        title = f"Simulator: {one_line(folder.simulator)}. Totals over all repetitions:"
        tables = [
            TextTable(title, ["Tool", "Setup", "Runs done", *map(_COUNTS.__getitem__, counts)], rows, 2),
            TextTable(
                "Means per run, as the report ranks them:",
                ["Tool", "Setup", *(_MEANS[key][0] for key in shown)],
                means,
                2,
            ),
        ]
        return tables if means else tables[:1]

    def summary(self, location: str) -> dict[str, Any]:
        folder = ResultsFolder.open(location)
        return {"simulator": folder.simulator, "tools": totals(folder).to_dict("records")}
