"""Java jobs on a standing farm: an uploaded `runtool`, and a competition's ranking."""

from pathlib import Path
from typing import Any

from farm.core.sandbox.limits import Limits
from farm.core.wording import count_of
from farm.engine.hosting import Board, Hosting, UploadForm
from farm.engine.uploaded import find_file
from farm.java.campaign import JavaCampaign
from farm.java.jvm.jdk import find_jdk
from farm.java.results.folder import JavaFolder

_TITLES = {"score": "Score", "line_coverage": "Lines", "branch_coverage": "Branches", "kill_ratio": "Killed"}


class JavaHosting(Hosting[JavaCampaign]):
    """All classes and budgets make one ranking."""

    has_sandbox = True
    form = UploadForm("A zipped folder with a runtool")

    def limits_asked(self, campaign: JavaCampaign, setups_too: bool) -> dict[str, Limits]:
        setups = campaign.setups if setups_too else {}
        return {f"setups.{name}": Limits(setup.memory, cores=setup.cores) for name, setup in setups.items()}

    def uploaded_tool(self, folder: Path, entry: str) -> dict[str, str]:
        advice = "Upload a zipped folder with one file called runtool."
        return {
            "runtool": str(find_file(folder, "runtool", lambda path: path.name == "runtool", advice).parent)
        }

    def describe_setups(self, campaign: JavaCampaign) -> list[dict[str, Any]]:
        classes = [name for subject in campaign.subjects.values() for name in subject.classes]
        listed = ", ".join(classes[:5]) + (f" and {len(classes) - 5} more" if len(classes) > 5 else "")
        return [
            {
                "name": name,
                "classes": classes,
                "about": f"{count_of(setup.repetitions, 'run')} of {setup.budget:g} s on {listed}",
            }
            for name, setup in campaign.setups.items()
        ]

    def as_phases(self, rules: JavaCampaign, final: JavaCampaign) -> tuple[JavaCampaign, JavaCampaign]:
        """Both name their JDK, which an entry of EvoSuite would otherwise choose for everybody."""
        java = rules.java or final.java_wanted or find_jdk().version
        return rules.replacing(java=java), final.replacing(java=final.java_wanted or java)

    def boards(self, location: str) -> dict[str, Board]:
        from farm.java.results.standings import Standings

        standings = Standings.of(JavaFolder.open(location))
        tools = {line.pop("tool"): line | {"scored_runs": line["runs"]} for line in standings.leaderboard()}
        return {"all classes": Board(_TITLES, tools, standings.verdict().sentence)}

    def why_worthless(self, folder: Any) -> str | None:
        if not folder.scored or any(run["generation"] == "ok" or run["tests"] for run in folder.scored):
            return super().why_worthless(folder)
        first = folder.table("generation", ["status", "detail"]).to_pylist()[0]
        return f"The tool failed on every class, and left no test. {first['detail'] or first['status']}"
