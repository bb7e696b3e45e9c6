"""What a reader must know before trusting the leaderboard."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from farm.core.wording import count_of
from farm.java.assessment.causes import remedy
from farm.java.results.folder import Run
from farm.java.results.standings import Standings

_SHOWN_CAUSES = 5
_ENDINGS = {
    "timeout": "ran out of time",
    "exited": "exited before it was done",
    "protocol": "broke the runtool protocol",
    "out_of_memory": "passed its memory limit",
    "out_of_disk": "passed its disk limit",
}


def caveats(runs: Sequence[Run], standings: Standings) -> list[str]:
    """A classpath that lacks something comes first, since it can be mended."""
    notes = recurring_gaps(runs)
    if standings.left_out:
        notes.append(
            f"The leaderboard leaves out {count_of(len(standings.left_out), 'cell')} of class and budget, "
            f"in which some tool has no finished run, such as {standings.left_out[0]}."
        )
    notes += _absences(standings)
    silent = Counter(
        run["tool"] for run in runs if (run["compilation"], run["stability"]) == ("ok", "no_tests")
    )
    notes += [
        f"In {count_of(count, 'run')} of {tool} the files compiled, but no test ran: JUnit found none that "
        "isn't ignored."
        for tool, count in silent.items()
    ]
    endings = Counter((run["tool"], run["generation"]) for run in runs if run["generation"] in _ENDINGS)
    notes += [
        f"{tool} {_ENDINGS[status]} in {count_of(count, 'run')}. The tests that it had written were assessed."
        for (tool, status), count in endings.items()
    ]
    if partial := sum(run["mutation"] == "partial" for run in runs):
        notes.append(
            f"In {count_of(partial, 'run')} mutation ran out of time; the mutants left count nowhere."
        )
    return notes


def _absences(standings: Standings) -> list[str]:
    notes = []
    for tool, own in standings.runs.items():
        if not (absent := [cell for cell in standings.cells if (tool, cell) in standings.zeros]):
            continue
        budgets = {cell.partition("/")[0] for cell in absent} - {cell.partition("/")[0] for cell in own}
        which = f"It lacks the budget {' and '.join(sorted(budgets))}" if budgets else f"One is {absent[0]}"
        notes.append(
            f"{tool} has no record in {len(absent)} of {len(standings.cells)} cells of class and budget. "
            f"{which}. As in the competition it scores 0 there, which lowers its score and rank; its "
            "coverage and kills are those of the cells in which it ran."
        )
    return notes


def recurring_gaps(runs: Sequence[Run]) -> list[str]:
    """Whatever a tool's tests miss in two classes or more, or in its only one."""
    classes: dict[str, set[str]] = defaultdict(set)
    hit: dict[tuple[str, str], set[str]] = defaultdict(set)
    causes: dict[tuple[str, str], set[str]] = defaultdict(set)
    for run in runs:
        classes[run["tool"]].add(run["class"])
        for cause in run["missing"]:
            # Mockito is missed in many ways, which one jar mends.
            gap = run["tool"], "Mockito" if "mockito" in cause.lower() else cause
            hit[gap].add(run["class"])
            causes[gap].add(cause)
    notes, told = [], Counter[str]()
    for (tool, name), failing in sorted(hit.items(), key=lambda item: -len(item[1])):
        if len(failing) >= min(2, len(classes[tool])) and told[tool] < _SHOWN_CAUSES:
            told[tool] += 1
            lacking = sorted(causes[tool, name], reverse=True)[:_SHOWN_CAUSES]
            notes.append(
                f"Tests of {tool} fail in {len(failing)} of {len(classes[tool])} classes because the "
                f"classpath lacks {', '.join(lacking)}, so it may score too low. "
                f"`farm rescore DIR --out NEW {remedy(lacking[0])}` assesses the same tests again."
            )
    return notes
