"""Test selection and prioritisation as a track of the engine."""

import hashlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from farm.engine.campaign.checking import errors_at
from farm.engine.campaign.runs import RunKey
from farm.engine.hosting import Hosting
from farm.engine.results.stages import Rows
from farm.engine.track import Needs, StagedTrack, StageInput, TextTable
from farm.regression.evaluation.campaign import RegressionCampaign
from farm.regression.evaluation.programs import started
from farm.regression.evaluation.results import LABELS_FILE, EvaluationFolder, labels_file, row_of
from farm.regression.evaluation.trial import Evaluation
from farm.regression.extra import require_extra

if TYPE_CHECKING:
    from farm.engine.report.page import Page


class RegressionTrack(StagedTrack[RegressionCampaign]):
    """A run is one tool on one split. It is one stage, since both calls rest on what the tool learnt."""

    folder_type = EvaluationFolder

    @property
    def hosting(self) -> Hosting[RegressionCampaign]:
        from farm.regression.hosting import RegressionHosting

        return RegressionHosting()

    def check(self, campaign: RegressionCampaign) -> dict[str, str]:
        require_extra()
        campaign.evaluation(campaign.cases, "")
        digests = dict.fromkeys(campaign.tools, campaign.cases_digest())
        for name, tool in campaign.programs.items():
            with errors_at(f"tools.{name}"):
                digests[name] = hashlib.sha256(digests[name].encode() + tool.source()).hexdigest()
        return digests

    def stage_names(self, campaign: RegressionCampaign) -> Sequence[str]:
        return ["trial"]

    def prepare(self, campaign: RegressionCampaign, keep: Callable[[str, bytes], None]) -> Evaluation:
        keep(LABELS_FILE, labels_file(campaign.cases))
        return campaign.evaluation(campaign.cases, campaign.simulator_label)

    def files_for_stages(self, campaign: RegressionCampaign) -> list[str]:
        return campaign.program_files()

    def needs(self, campaign: RegressionCampaign, key: RunKey) -> Needs:
        """A server keeps one set of labels, so its runs follow each other, from where its address holds."""
        entrant = campaign.entrant(key.tool)
        # It gets a CPU too, so that on a laptop it isn't timed while built-in tools have every core.
        return (
            Needs({"CPU": 1}, entrant.target, beside_driver=True) if entrant.is_remote else Needs({"CPU": 1})
        )

    def run_stage(self, stage: str, campaign: RegressionCampaign, given: StageInput) -> Rows:
        evaluation: Evaluation = given.shared
        program, split = campaign.programs.get(given.key.tool), evaluation.splits[given.key.repetition - 1]
        server = started(program, evaluation.timeout_s, given) if program else None
        calls = evaluation.trial(campaign.entrant(given.key.tool), split, server)
        return {"calls": [row_of(call, evaluation.simulator) for call in calls]}

    def page(self, folder: EvaluationFolder, test: str | None = None) -> "Page":
        from farm.regression.evaluation.report import build_page

        return build_page(folder, test)

    def totals(self, location: str) -> list[TextTable]:
        from farm.regression.evaluation.report import means_table
        from farm.regression.evaluation.standings import MEASURES, Standings

        calls = EvaluationFolder.open(location).calls
        standings = [Standings(calls, track) for track in MEASURES]
        tables = [means_table(own) for own in standings if own.calls]
        return [TextTable.of(table, table.title, names=2) for table in tables]

    def summary(self, location: str) -> dict[str, Any]:
        folder = EvaluationFolder.open(location)
        return {"simulator": folder.simulator, "tools": folder.means()}
