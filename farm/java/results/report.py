"""A Java campaign as a page."""

from collections.abc import Sequence

from farm.core.wording import count_of
from farm.engine.report import charts
from farm.engine.report.page import Item, Listing, Page, Part, Section
from farm.engine.report.palette import Colours, colours_for
from farm.engine.report.significance import significance_items
from farm.engine.report.table import Column, Table
from farm.engine.results.layout import safe_name
from farm.engine.statistics import Scores
from farm.java.results import tables
from farm.java.results.caveats import caveats
from farm.java.results.folder import JavaFolder, Run, key_of
from farm.java.results.gaps import Gaps, gap_tables, gaps_of
from farm.java.results.standings import Standings, mean_of

# Of sources in the page.
_SOURCE_BYTES = 4 * 2**20
_CRASHED = (
    "zero, wherever the tool and the class are ranked. If the farm was at fault, "
    "`farm rescore DIR --out NEW` assesses the tests again."
)


def build_page(folder: JavaFolder, test: str | None = None) -> Page:
    """The report, with its warnings. `test` names a test of significance."""
    campaign, runs, label = folder.campaign, folder.scored, folder.simulator
    standings, colours = Standings.of(folder), colours_for(campaign.tools)
    ranking: list[Item] = [tables.leaderboard(standings), tables.by_budget(standings)] if runs else []
    statistics = significance_items("score", "Score", standings.scores(test), colours)
    gaps = gaps_of(folder)
    sections = [
        Section(
            "Leaderboard",
            "The competition's score, from the coverage of each class and the mutants that its tests kill.",
            [Part("", label, ranking), Part("Statistics", label, statistics)],
        ),
        Section(
            "Classes",
            "Coverage and kills by budget. A dot is one class's mean.",
            [
                Part(f"{name}: {setup.budget:g} s", label, _classes(standings, name, number, colours, gaps))
                for number, (name, setup) in enumerate(campaign.setups.items(), 1)
            ],
        ),
        Section(
            "Left untested",
            "The lines that a tool's tests miss, and the mutants that they don't kill.",
            [Part("", label, gap_tables(list(gaps.values())))],
        ),
        Section(
            "Trouble",
            "Tools that didn't finish, and tests that didn't compile or pass.",
            [Part("", label, _trouble(runs))],
        ),
        Section("Suites", "The tests as each tool wrote them.", [Part("", label, _suites(folder))]),
    ]
    facts = {
        "Classes": f"{sum(len(subject.classes) for subject in campaign.subjects.values()):,}",
        "Runs": f"{len(runs):,} of {len(folder.runs()):,} scored",
        **({} if "imported" in folder.manifest else {"Seed": str(campaign.seed)}),
    }
    unscored = folder.unscored(None if "imported" in folder.manifest else _CRASHED)
    warnings = [*filter(None, [folder.outdated()]), *caveats(runs, standings), *unscored]
    verdicts = [standings.verdict(test).sentence] if len(standings.runs) > 1 else []
    return Page(campaign.name, label, colours, sections, facts, warnings, verdicts, "Measured with")


def _classes(
    standings: Standings, setup: str, number: int, colours: Colours, gaps: dict[tuple[str, str], Gaps]
) -> list[Item]:
    cells = {
        tool: found
        for tool, own in standings.runs.items()
        if (found := [runs for cell, runs in own.items() if cell.partition("/")[0] == setup])
    }
    if not cells:
        return []
    items: list[Item] = []
    for measure, column in tables.RATIOS.items():
        means = {
            tool: dict(enumerate(100 * mean_of(runs, measure) for runs in own)) for tool, own in cells.items()
        }
        plot = charts.box_plot(
            f"{measure}-{number}", column.title, Scores(means), colours, f"{column.title} (%)"
        )
        items.append(plot)
    return [*items, tables.by_class(standings, setup, f"classes-{number}", gaps)]


def _trouble(runs: Sequence[Run]) -> list[Item]:
    head = [Column("Tool", "tool"), Column("Class", "text"), Column("Budget (s)", digits=0), Column("Run")]
    kinds: dict[str, list[tuple[Run, str, str]]] = {
        "Tools that didn't finish": [
            (run, run["generation"], f"{run['detail']}\n{(run['log'] or '')[-600:]}".strip())
            for run in runs
            if run["generation"] != "ok"
        ],
        "Files that didn't compile": [
            (run, error["path"].rpartition("/")[2], error["message"][:600])
            for run in runs
            for error in run["errors"] or ()
        ],
        "Broken tests": [
            (run, failure["test"].rpartition(".")[2], failure["message"][:300])
            for run in runs
            for failure in run["failures"] or ()
        ],
    }
    return [
        Table(
            safe_name(title).lower(),
            f"{title} ({len(found):,})",
            [*head, Column("What", "text"), Column("Cause", "log")],
            [
                [run["tool"], run["class"], run["budget_s"], run["repetition"], *words]
                for run, *words in found
            ],
            folded=len(found) > 5,
        )
        for title, found in kinds.items()
        if found
    ]


def _suites(folder: JavaFolder) -> list[Item]:
    items: list[Item] = []
    room, runs = _SOURCE_BYTES, sorted(folder.scored, key=lambda run: run["repetition"])
    for shown, run in enumerate(runs):
        if room <= 0:
            return [
                f"There is no room for {count_of(len(runs) - shown, 'more suite')}; see `farm export`.",
                *items,
            ]
        files = {
            name: content for name, content in folder.suite(key_of(run)).items() if name.endswith(".java")
        }
        if text := b"\n".join(b"// %s\n%s" % (name.encode(), content) for name, content in files.items()):
            title = f"{run['tool']} on {run['class']}, {run['budget_s']:g} s, run {run['repetition']}"
            cut = "\n// Cut here; `farm export` writes all." if len(text) > _SOURCE_BYTES // 4 else ""
            text = text[: _SOURCE_BYTES // 4]
            items.append(
                Listing(
                    f"{title}: {count_of(run['tests'], 'test')}",
                    text.decode(errors="replace") + cut,
                    folded=True,
                )
            )
            room -= len(text)
    return items
