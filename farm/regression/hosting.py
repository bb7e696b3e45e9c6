"""Selection and prioritisation on a standing farm: an uploaded server, and a competition's two rankings."""

from pathlib import Path
from typing import Any

from farm.core.errors import InputError
from farm.core.interpreters.packages import require_plain, requirements
from farm.core.sandbox.limits import Limits
from farm.core.wording import count_of
from farm.engine.campaign.checking import errors_at
from farm.engine.hosting import Board, Hosting, UploadForm
from farm.engine.uploaded import find_file, python_project
from farm.regression.evaluation.campaign import RegressionCampaign
from farm.regression.evaluation.results import EvaluationFolder
from farm.regression.evaluation.standings import RANKED_BY, Standings

_BOARDS = {"prioritize": "prioritisation", "select": "selection"}
_ALSO_SHOWN = {
    "prioritize": ("apfd", "apfdc_textbook"),
    "select": ("precision", "recall"),
}


class RegressionHosting(Hosting[RegressionCampaign]):
    """An author's tool is a program, since the farm calls no address for an author."""

    has_sandbox = True
    form = UploadForm(
        "A server that takes -p PORT, or a zipped folder", "The file to start, if there are several"
    )

    def check_for_sandbox(self, campaign: RegressionCampaign, files: Path, setups_too: bool) -> list[Path]:
        for name, tool in campaign.programs.items():
            with errors_at(f"tools.{name}"):
                require_plain(requirements(tool.pip, within=files))
        # A results folder's manifest can name code, which opening it would load.
        for source in campaign.source if setups_too else ():
            if Path(source).is_dir():
                raise InputError(f"source: {Path(source).name} is a folder; an author's tests come as files.")
        return [tool.folder for tool in campaign.programs.values()]

    def limits_asked(self, campaign: RegressionCampaign, setups_too: bool) -> dict[str, Limits]:
        return {f"tools.{name}": Limits(tool.memory) for name, tool in campaign.programs.items()}

    def uploaded_tool(self, folder: Path, entry: str) -> dict[str, str]:
        def may_start(file: Path) -> bool:
            is_generated = file.stem.endswith(("_pb2", "_pb2_grpc"))
            return bool(entry) or (file.suffix.lower() in (".py", ".sh") and not is_generated)

        program = find_file(folder, entry, may_start, "Name the file that starts the server.")
        return {"program": str(program)} | python_project(folder, program)

    def describe_setups(self, campaign: RegressionCampaign) -> list[dict[str, Any]]:
        setup = campaign.setup
        about = f"{count_of(setup.repetitions, 'split')}, {setup.train_share:.0%} to learn from"
        return [{"name": name, "about": f"{about}, {setup.timeout:g} s a call"} for name in campaign.setups]

    def as_phases(
        self, rules: RegressionCampaign, final: RegressionCampaign
    ) -> tuple[RegressionCampaign, RegressionCampaign]:
        known = {case.points.tobytes() for case in rules.cases}
        if shared := sum(case.points.tobytes() in known for case in final.cases):
            raise InputError(
                f"The final has {count_of(shared, 'road')} of the open phase, whose entries learn every "
                "outcome. Give a final with other tests."
            )
        return rules, final

    def boards(self, location: str) -> dict[str, Board]:
        from farm.regression.evaluation.report import COLUMNS, verdict_on

        calls, boards = EvaluationFolder.open(location).calls, {}
        for track, name in _BOARDS.items():
            standings = Standings(calls, track)
            titles = {key: COLUMNS[key].title for key in (RANKED_BY[track], *_ALSO_SHOWN[track])}
            means = {line["tool"]: line for line in standings.summary()}
            tools = {
                tool: {"rank": rank, "scored_runs": means[tool]["calls"]}
                | {key: means[tool][key] for key in titles}
                for tool, rank in standings.ranks().items()
            }
            boards[name] = Board(titles, tools, verdict_on(standings))
        return boards

    def why_worthless(self, folder: Any) -> str | None:
        if not folder.calls or any(call.status == "ok" for call in folder.calls):
            return super().why_worthless(folder)
        return f"Every call failed. {max(folder.calls, key=lambda call: call.status != 'unsupported').error}"
