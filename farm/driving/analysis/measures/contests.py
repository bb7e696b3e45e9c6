"""Sorts the runs of one or more results folders into groups that may be compared."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from farm.driving.analysis.measures.runs import StoredRun, read_runs
from farm.driving.campaign.identity import BUDGET_KEYS
from farm.driving.results.folder import ResultsFolder
from farm.driving.scenario.setup import Setup
from farm.engine.campaign.identity import UNKNOWN, Identity, differences, key_of, unchecked


@dataclass
class Contest:
    """Tools under one setup on one simulator. `name` is the setup's, with more where two share it."""

    name: str
    simulator: str
    setup_name: str
    setup: Setup
    identity: Identity
    runs: dict[str, list[StoredRun]] = field(default_factory=dict)

    @cached_property
    def model(self) -> tuple[str, str]:
        """What tells this contest's simulator from another's."""
        return self.simulator, key_of(
            {part: value for part, value in self.identity.items() if part.startswith("simulator")}
        )

    @property
    def without_agent(self) -> Identity:
        """All that decides its drives but who steers."""
        return {part: value for part, value in self.identity.items() if not part.startswith("agent")}

    @cached_property
    def grid_values(self) -> dict[str, Any]:
        """The setup's value of each key that its campaign's grids vary."""
        columns = self.all_runs()[0].folder.campaign.setup_columns()
        return {key: values[self.setup_name] for key, values in columns.items()}

    @cached_property
    def has_traffic(self) -> bool:
        """Whether every tool that drove had other road users in its tests."""
        driven = [
            runs for runs in self.runs.values() if any(run.count("pass") + run.count("fail") for run in runs)
        ]
        return bool(driven) and all(any(run.has_traffic for run in runs) for runs in driven)

    def all_runs(self) -> list[StoredRun]:
        """Every tool's runs."""
        return [run for runs in self.runs.values() for run in runs]


def gather(folders: Sequence[ResultsFolder], has_rivals: bool = False) -> tuple[list[Contest], list[str]]:
    """The contests, and a sentence for everything that was pooled, renamed or kept apart.

    A competition's entry `has_rivals` in other folders.
    """
    labels = folder_labels(folders)
    contests: list[Contest] = []
    notes: list[str] = []
    for folder in folders:
        identities = folder.identities()
        entries: dict[tuple[str, str, str], list[StoredRun]] = {}
        for run in read_runs(folder):
            entries.setdefault((run.simulator, run.key.setup, run.key.tool), []).append(run)
        for (simulator, name, _), runs in entries.items():
            own = Contest(name, simulator, name, runs[0].setup, dict(identities[name]))
            contest = next((other for other in contests if _is_comparable(other, own)), own)
            if contest is own:
                contests.append(own)
            elif contest.all_runs()[0].folder is not folder:
                unknown = unchecked(contest.identity, own.identity)
                notes += [
                    f"Setup {name}: without a digest, the {part} are taken to be the same."
                    for part in unknown
                ]
                contest.identity |= {
                    part: own.identity[part] for part in unknown if contest.identity[part] == UNKNOWN
                }
            notes += _enter(contest, runs, labels)
    notes += _name_apart(contests, labels)
    notes += [note for contest in contests for note in _level(contest, has_rivals)]
    return contests, list(dict.fromkeys(notes))


def folder_labels(folders: Iterable[ResultsFolder]) -> dict[str, str]:
    """A short name for each location: its last part, or all of it where that is not enough."""
    shown = {folder.location: str(folder.store).replace("\\", "/") for folder in folders}
    names = Counter(PurePosixPath(path).name for path in shown.values())
    return {
        location: PurePosixPath(path).name if names[PurePosixPath(path).name] == 1 else path
        for location, path in shown.items()
    }


def _is_comparable(one: Contest, other: Contest) -> bool:
    """Whether the drives are comparable, and were made under the same name and budget."""
    return (
        (one.simulator, one.setup_name) == (other.simulator, other.setup_name)
        and not differences(one.identity, other.identity)
        and all(getattr(one.setup, key) == getattr(other.setup, key) for key in BUDGET_KEYS)
    )


def _enter(contest: Contest, runs: list[StoredRun], labels: dict[str, str]) -> list[str]:
    """Enter one folder's runs of one tool."""
    tool, label = runs[0].key.tool, labels[runs[0].folder.location]
    earlier = contest.runs.get(tool)
    if earlier is None:
        contest.runs[tool] = runs
        return []
    other = labels[earlier[0].folder.location]
    repeated = {run.key for run in runs} & {run.key for run in earlier}
    if not repeated and _identity(runs[0]) == _identity(earlier[0]):
        contest.runs[tool] = sorted(earlier + runs, key=lambda run: run.key.repetition)
        return [f"{other} and {label} hold different repetitions of one campaign, which are pooled."]
    name = _unused(f"{tool} ({label})", contest.runs)
    contest.runs[name] = runs
    return [f"Both {other} and {label} have a tool named {tool}. They are not pooled: the second is {name}."]


def _level(contest: Contest, has_rivals: bool) -> list[str]:
    """Beside a tool that keeps to bare roads, one that sets its own conditions scores nothing by that."""
    staging = [
        tool
        for tool, runs in contest.runs.items()
        if any(run.test_rows["scenario"].null_count < len(run.test_rows) for run in runs)
    ]
    has_rivals |= any(
        len(run.test_rows) for tool in contest.runs.keys() - staging for run in contest.runs[tool]
    )
    if contest.setup.scenario or not has_rivals:
        return []
    contest.has_traffic = False
    for run in (run for tool in staging for run in contest.runs[tool]):
        rows = run.column("index").searchsorted(run.obe_rows["index"].to_numpy())
        run.obe_rows = run.obe_rows.filter(run.test_rows["scenario"].take(rows).is_null())
    return [
        f"Setup {contest.name}: the scenarios of {tool} don't score, since its rivals drive bare roads."
        for tool in staging
    ]


def _identity(run: StoredRun) -> tuple[object, ...]:
    """Shards agree on this. The digest stands for the generator, whose path may differ between machines."""
    folder, tool = run.folder, run.key.tool
    source = folder.manifest.get("sources", {}).get(tool) or folder.manifest.get("id")
    return folder.campaign.name, folder.campaign.seed, source, folder.campaign.tools[tool].params


def _name_apart(contests: list[Contest], labels: dict[str, str]) -> list[str]:
    notes = []
    if len(simulators := dict.fromkeys(contest.simulator for contest in contests)) > 1:
        notes.append(
            f"The results come from different simulators ({', '.join(simulators)}) and are not pooled."
        )
    for name in dict.fromkeys(contest.setup_name for contest in contests):
        namesakes = [contest for contest in contests if contest.setup_name == name]
        if len(namesakes) == 1:
            continue
        by_simulator = len({contest.simulator for contest in namesakes}) == len(namesakes)
        if not by_simulator:
            notes.append(
                f"The setups named {name} differ in their settings, agent or simulator and are not pooled."
            )
        for contest in namesakes:
            detail = contest.simulator if by_simulator else labels[contest.all_runs()[0].folder.location]
            contest.name = _unused(f"{name} ({detail})", [other.name for other in contests])
    return notes


def _unused(name: str, taken: Iterable[str]) -> str:
    names = set(taken)
    while name in names:
        name += "'"
    return name
