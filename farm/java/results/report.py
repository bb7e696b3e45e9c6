"""A Java campaign as a page."""

from collections.abc import Sequence

from farm.core.wording import count_of
from farm.engine.report import charts
from farm.engine.report.page import Item, Listing, Page, Part, Section
from farm.engine.report.palette import Colours, colours_for
from farm.engine.report.significance import rank_plot
from farm.engine.report.table import Column, Table, Value
from farm.engine.results.layout import safe_name
from farm.engine.statistics import Scores
from farm.java.results import tables
from farm.java.results.caveats import caveats
from farm.java.results.folder import JavaFolder, Run, key_of
from farm.java.results.standings import Standings, mean_of

# Of sources in the page.
_SOURCE_BYTES = 4 * 2**20
_BLOCKS = "cells of class and budget"


def build_page(folder: JavaFolder) -> Page:
    """The report, with its warnings."""
    campaign, runs, label = folder.campaign, folder.scored, folder.simulator
    standings, colours = Standings.of(folder), colours_for(campaign.tools)
    ranking: list[Item] = [tables.leaderboard(standings), tables.by_budget(standings)] if runs else []
    sections = [
        Section(
            "Leaderboard",
            "The competition's score, from the coverage of each class and the mutants that its tests kill.",
            [Part("", label, ranking), Part("Statistics", label, _statistics(standings, colours))],
        ),
        Section(
            "Classes",
            "Coverage and kills by budget. A dot is one class's mean.",
            [
                Part(f"{name}: {setup.budget:g} s", label, _classes(standings, name, number, colours))
                for number, (name, setup) in enumerate(campaign.setups.items(), 1)
            ],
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
    warnings = [*filter(None, [folder.outdated()]), *caveats(runs, standings), *folder.unscored()]
    return Page(campaign.name, label, colours, sections, facts, warnings, simulator_heading="Measured with")


def _statistics(standings: Standings, colours: Colours) -> list[Item]:
    comparison = standings.comparison()
    notes = " ".join(comparison.notes).replace("repetitions", _BLOCKS).replace("repetition", "cell")
    items: list[Item] = [notes] if notes else []
    if comparison.mean_ranks:
        ranks = comparison.mean_ranks
        columns = [
            *(Column("Tool", "tool"), Column("Against", "tool")),
            *(Column("Mean rank", digits=2), Column("Other's rank", digits=2)),
            *(Column("Friedman p", "p"), Column("Conover p (Holm)", "p")),
        ]
        rows: list[list[Value]] = [
            [
                pair.first,
                pair.second,
                ranks[pair.first],
                ranks[pair.second],
                comparison.friedman_p,
                pair.p_conover,
            ]
            for pair in comparison.pairs
        ]
        items.append(rank_plot("ranks", "Friedman ranks", comparison, colours, _BLOCKS))
        items.append(Table("pairs", "Conover's test of every pair", columns, rows))
    return items


def _classes(standings: Standings, setup: str, number: int, colours: Colours) -> list[Item]:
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
    return [*items, tables.by_class(standings, setup, f"classes-{number}")]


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
