"""How many tests of each kind, by tool, by run and by node."""

import re
from collections import Counter

from farm.driving.analysis.measures.measures import COLLISIONS, COMPETITION_SCORES
from farm.driving.analysis.measures.nodes import NodeResults, results_by_node
from farm.driving.analysis.measures.runs import StoredRun
from farm.driving.report.sections.view import TOOL, View
from farm.engine.report.page import Item
from farm.engine.report.table import Column, Table, Value

_MAX_ERROR_LETTERS = 1200
_OUTPUT_LINES = 8


def outcomes(view: View) -> list[Item]:
    """The 2021 paper's table of tests, valid and invalid, and what became of the valid ones."""
    standings = view.standings
    keys = ["passed", "failed", "errors"]
    keys += ["avoidable", "unavoidable", "obes"] if view.has_traffic else ["left_obes", "right_obes"]
    columns = [TOOL, Column("Scored runs"), *map(view.column, ("tests", "valid", "invalid"))]
    columns += [Column("Valid share", "share"), *map(view.column, keys)]
    rows: list[list[Value]] = [
        [
            *(tool, len(standings.scored[tool])),
            *(view.estimate(tool, key) for key in ("tests", "valid", "invalid")),
            *(standings.mean(tool, key) for key in ("valid_share", *keys)),
        ]
        for tool in view.tools
    ]
    caption = (
        "A failure that is neither an OBE nor a collision is a stuck car. "
        "An error is a valid test that the simulator gave up on."
    )
    return [
        Table(view.name("tests"), view.title("Tests per run"), columns, rows, caption),
        *_invalid_reasons(view),
    ]


def runs(view: View) -> list[Item]:
    """The runs that did not finish, then every run, then the nodes."""
    return [*_troubled_runs(view), _every_run(view), *_nodes(view)]


def node_warnings(view: View) -> list[str]:
    """What the machines may have done to the contest's ranking."""
    contest = view.standings.contest
    nodes = results_by_node(contest.all_runs())
    warnings = [
        f"In {contest.name}, node {node.node} had {tally.seen} {what} where about {tally.expected:.0f} "
        "were to be expected. Compare the nodes under Runs before trusting the ranking."
        for node in nodes
        for what, tally in (("failures", node.failures), ("errors", node.errors))
        if tally.is_suspect
    ]
    if len(versions := _versions(nodes)) > 1:
        warnings.append(
            f"In {contest.name}, the simulator's version differs between tests: {', '.join(versions)}."
        )
    return warnings


def _invalid_reasons(view: View) -> list[Table]:
    rows: list[list[Value]] = []
    for tool, scored in view.standings.scored.items():
        reasons = Counter(
            reason for run in scored for reason in run.column("reason")[run.column("outcome") == "invalid"]
        )
        rows += [[tool, reason, count, count / reasons.total()] for reason, count in reasons.most_common(10)]
    columns = [TOOL, Column("Reason", "text"), Column("Roads"), Column("Share of its invalid roads", "share")]
    return (
        [Table(view.name("invalid"), view.title("Why roads were invalid"), columns, rows, folded=True)]
        if rows
        else []
    )


def _troubled_runs(view: View) -> list[Table]:
    standings = view.standings
    rows: list[list[Value]] = [
        [
            tool,
            run.key.repetition,
            run.status,
            len(run.test_rows),
            len(run.obes),
            _account_of(run),
        ]
        for tool in view.tools
        for run in standings.contest.runs[tool]
        if run.status != "done"
    ]
    columns = [
        TOOL,
        Column("Repetition"),
        Column("Status", "text"),
        Column("Tests so far"),
        Column("OBEs so far"),
    ]
    caption = (
        "Those with any tests are scored as far as they got."
        if standings.scoring.partial
        else "They are in no mean, plot or test. --partial scores them as far as they got."
    )
    title = view.title("Runs that did not finish")
    return (
        [Table(view.name("unfinished"), title, [*columns, Column("Error", "log")], rows, caption)]
        if rows
        else []
    )


def _account_of(run: StoredRun) -> str:
    """The cause first, then the last that the tool printed, then the traceback."""
    error, _, printed = (run.ending.get("error") or "").strip().partition(" Its last output:\n")
    if not error:
        return ""
    traceback, _, cause = error.rpartition("\n")
    cause = re.sub(r"^SystemExit: (-?\d+)$", r"It exited with status \1.", cause)
    output = (printed.splitlines() or run.folder.printed_by(run.key))[-_OUTPUT_LINES:]
    parts = [output and "\n".join(["Its last output:", *output]), traceback and f"{traceback}\n{cause}"]
    return "\n\n".join([cause[:_MAX_ERROR_LETTERS], *(_end_of(str(part)) for part in parts if part)])


def _end_of(text: str) -> str:
    return text if len(text) <= _MAX_ERROR_LETTERS else "…" + text[-_MAX_ERROR_LETTERS:]


def _every_run(view: View) -> Table:
    standings = view.standings
    optional = {*COMPETITION_SCORES, *(measure.key for measure in COLLISIONS)} - {*standings.main_keys}
    keys = [key for key in standings.scoring.measures if key not in optional]
    columns = [
        TOOL,
        Column("Repetition"),
        Column("Status", "text"),
        *map(view.column, keys),
        Column("Seed", "text"),
    ]
    rows: list[list[Value]] = [
        [
            *(tool, run.key.repetition, run.status + ", diverged" * bool(run.ending.get("diverged"))),
            *(standings.values[run][key] for key in keys),
            "" if "imported" in run.folder.manifest else str(run.folder.campaign.seed_of(run.key)),
        ]
        for tool in view.tools
        for run in standings.contest.runs[tool]
    ]
    return Table(view.name("runs"), view.title("Every run"), columns, rows, folded=True)


def _nodes(view: View) -> list[Table]:
    nodes = results_by_node(view.standings.contest.all_runs())
    if len({node.node for node in nodes}) < 2 and len(_versions(nodes)) < 2:
        return []
    columns = [Column("Node", "text"), Column("Version", "text"), Column("Tests")]
    columns += [Column("Failures"), Column("Expected failures"), Column("Errors"), Column("Expected errors")]
    rows: list[list[Value]] = [
        [
            *(node.node, node.version, node.tests),
            *(node.failures.seen, node.failures.expected, node.errors.seen, node.errors.expected),
            "stands out" if node.failures.is_suspect or node.errors.is_suspect else "",
        ]
        for node in nodes
    ]
    caption = "Expected: what the node would have had at the rates that the same runs had on all nodes."
    return [
        Table(
            view.name("nodes"),
            view.title("Results by node"),
            [*columns, Column("Remark", "text")],
            rows,
            caption,
        )
    ]


def _versions(nodes: list[NodeResults]) -> list[str]:
    return sorted({node.version for node in nodes if node.version})
