"""A comparison's page: who is safer, then the roads that changed, each with both paths."""

from pathlib import Path

from matplotlib.figure import Figure as Sheet
from matplotlib.patches import Rectangle

from farm.driving.analysis.measures.runs import StoredRun, read_runs
from farm.driving.failures.compare.comparing import FOUND_FILE, Comparison
from farm.driving.failures.compare.pairs import DrivenRoad, Pair
from farm.driving.failures.compare.qualities import QUALITIES
from farm.driving.failures.compare.search import ROUNDS
from farm.driving.oracle.trace import unpack
from farm.driving.report.drives import VERGE, draw_drive, draw_scale_bar, look_at
from farm.driving.report.playback.cases import drive_case
from farm.driving.report.sections.safe_regions import map_items
from farm.driving.report.stored_drive import colour_of, read_drive
from farm.driving.results.folder import ResultsFolder
from farm.engine.report.cases import Case
from farm.engine.report.figure import Figure, add_axes
from farm.engine.report.labels import short_names
from farm.engine.report.page import Item, Page, Part, Section
from farm.engine.report.palette import Colours, colours_for
from farm.engine.report.table import Column, Table, Value
from farm.engine.results.layout import safe_name

_SIDE, _LEGEND = 200, 36
_MAX_PICTURES = 24
_PICTURES = "The car's lane is white, the path that passes is dashed, and the red ring marks the failure."

Places = dict[DrivenRoad, tuple[dict[str, StoredRun], int]]
"""For each road, every agent's run that has it, and its row there."""


def comparison_page(comparison: Comparison) -> Page:
    """The page. Tables have every road that changed, and the first of them get a picture."""
    pairs, (setup, spec) = comparison.pairs, comparison.conditions
    colours = colours_for(comparison.workspace.conditions)

    places = _places(comparison)

    def section(title: str, lead: str, roads: list[list[DrivenRoad]]) -> Section:
        parts = [
            Part(
                pair.agent if len(pairs) > 1 else "",
                spec.label,
                _changed(f"{safe_name(title)}-{count}", pair, own, colours, places),
            )
            for count, (pair, own) in enumerate(zip(pairs, roads, strict=True), 1)
        ]
        return Section(title, f"{lead} {_PICTURES}", parts)

    worse = f"{pairs[0].baseline} passes these roads, and the other agent fails."
    sections = [
        Section(
            "Which is safer",
            "Only the roads on which two agents disagree tell them apart.",
            [Part("", spec.label, [_totals(pairs), _qualities(pairs), *comparison.warnings()])],
        ),
        Section("Where it is worse", "Each place is judged by the tests around it.", _maps(pairs, places)),
        section("Regressed", worse, [pair.having("regressed") for pair in pairs]),
        section(
            "Fixed",
            f"{pairs[0].baseline} fails these roads, and the other agent passes.",
            [pair.having("fixed") for pair in pairs],
        ),
    ]
    if tried := len(pairs[0].searched):
        lead = f"{worse} They are in {FOUND_FILE}, and came of a search through {tried} new roads."
        sections.append(section("Found by search", lead, [pair.found for pair in pairs]))
    facts = {
        "Roads": f"{len(pairs[0].roads):,}",
        "Speed limit": f"{setup.speed_limit_kmh:g} km/h" if setup.speed_limit_kmh else "none",
        "OOB tolerance": f"{setup.oob_tolerance:g}",
        "Map and lane": f"{setup.map_size} m, {setup.lane_width_m:g} m",
    }
    if comparison.is_of_scenarios:
        del facts["Speed limit"], facts["Map and lane"]
    title = f"{', '.join(pair.agent for pair in pairs)} against {pairs[0].baseline}"
    return Page(title, spec.label, colours, sections, facts, verdicts=[pair.sentence() for pair in pairs])


def _places(comparison: Comparison) -> Places:
    first, path = comparison.pairs[0], comparison.workspace.path
    rounds = (path / f"search-{number}" for number in range(1, ROUNDS + 1))
    folders = [
        {run.key.setup: run for run in read_runs(ResultsFolder.open(folder))}
        for folder in (path, *filter(Path.is_dir, rounds))
    ]
    stored = ((runs, position) for runs in folders for position in range(len(runs[first.baseline].test_rows)))
    return dict(zip([*first.roads, *first.searched], stored, strict=False))


def _maps(pairs: list[Pair], places: Places) -> list[Part]:
    runs, parts = places[pairs[0].roads[0]][0], []
    for count, pair in enumerate(pairs, 1):
        both = {agent: [runs[agent]] for agent in (pair.baseline, pair.agent)}
        items = map_items(f"worse-{count}", f"{pair.agent} against {pair.baseline}", both)
        parts.append(Part("", runs[pair.agent].simulator, items))
    return parts


def _case(pair: Pair, road: DrivenRoad, places: Places) -> Case:
    """It plays the agent that fails, with the one that passes beside it."""
    (runs, position), (passer, failer) = places[road], _passer_and_failer(pair, road)
    title = f"{road.id}: {failer} fails, {passer} passes"
    return drive_case(runs[failer], position, colour_of(runs[failer]), title, [runs[passer]])


def _passer_and_failer(pair: Pair, road: DrivenRoad) -> list[str]:
    return sorted((pair.baseline, pair.agent), key=lambda agent: road.outcome(agent) == "fail")


def _totals(pairs: list[Pair]) -> Table:
    counts = map(Column, ("Roads", "Failed", "Baseline failed", "Regressed", "Fixed"))
    rows: list[list[Value]] = [
        [
            *(line[key] for key in ("agent", "tests", "failed", "baseline_failed")),
            *(len(line[key]) for key in ("regressed", "fixed")),
            line["p_value"],
        ]
        for line in map(Pair.as_json, pairs)
    ]
    caption = "p is the chance of so uneven a split between regressed and fixed, if neither were safer."
    caption += " It isn't corrected for testing several agents." * (len(pairs) > 1)
    columns = [Column("Agent", "tool"), *counts, Column("p", "p")]
    return Table("comparison", f"Against {pairs[0].baseline}", columns, rows, caption)


def _qualities(pairs: list[Pair]) -> Table:
    columns = [
        Column("Agent", "tool"),
        Column("Quality", "text"),
        Column("Roads"),
        Column("Baseline", digits=2),
    ]
    columns += [
        Column("Its own", digits=2),
        Column("Worse by", "share", 0),
        Column("p", "p"),
        Column("Verdict", "text"),
    ]
    rows: list[list[Value]] = [
        [
            pair.agent,
            "{} ({})".format(*QUALITIES[name]),
            *change[:-1],
            "clearly worse" * change.is_clearly_worse,
        ]
        for pair in pairs
        for name, change in pair.changes.items()
    ]
    caption = "Progress is the mean speed. The others take the roads that both pass. "
    caption += "p is Wilcoxon's, with Holm's correction."
    return Table("qualities", "How they drive", columns, rows, caption)


def _changed(name: str, pair: Pair, roads: list[DrivenRoad], colours: Colours, places: Places) -> list[Item]:
    if not roads:
        return ["There are none."]
    numbers = {road: number for number, road in enumerate(pair.roads, 1)}
    rows: list[list[Value]] = []
    for road in roads:
        firsts = [road.drives[agent][0] for agent in (pair.baseline, pair.agent)]
        failure = next(drive for drive in firsts if drive.outcome == "fail")
        what = f"Out on the {failure.obe.side}" if failure.obe else failure.reason
        rows.append([road.id, numbers.get(road), what, failure.duration_s, *(one.max_oob for one in firsts)])
    columns = [
        Column("Road", "text"),
        Column("Index", hint="For farm show and farm minimize"),
        Column("Failure", "text"),
        Column("After (s)"),
        *(Column(f"Most out of lane: {agent}", "share", 0) for agent in (pair.baseline, pair.agent)),
    ]
    pictures = [
        _both_paths(f"{name}-{count}", pair, road, colours, places)
        for count, road in enumerate(roads[:_MAX_PICTURES], 1)
    ]
    caption = f"The first {_MAX_PICTURES} are drawn." * (len(roads) > _MAX_PICTURES)
    cases = [_case(pair, road, places) for road in roads]
    for picture, case in zip(pictures, cases, strict=False):
        picture.case = case
    return [*pictures, Table(name, "All of them", columns, rows, caption, cases=cases)]


def _both_paths(name: str, pair: Pair, driven: DrivenRoad, colours: Colours, places: Places) -> Figure:
    passer, failer = _passer_and_failer(pair, driven)

    def draw(sheet: Sheet) -> None:
        runs, position = places[driven]
        drive, passed = read_drive(runs[failer], position), unpack(driven.drives[passer][0].trace or b"")
        assert drive.road
        axes = add_axes(sheet, 0, 0, _SIDE, _SIDE)
        axes.set_axis_off()
        axes.add_artist(Rectangle((0, 0), 1, 1, fc=VERGE, transform=axes.transAxes))
        look_at(axes, drive.road.spine if drive.exit is None else drive.exit[None], margin_m=20)
        draw_drive(axes, drive, colours[failer])
        axes.plot(passed.x, passed.y, color=colours[passer], lw=1.6, ls="--")
        draw_scale_bar(axes, 0.04, 0.06, 10)
        for down, agent, verb in ((-0.08, passer, "passes"), (-0.15, failer, "fails")):
            label = f"{short_names(colours, 28)[agent]} {verb}"
            axes.text(0.02, down, label, color=colours[agent], size=10, transform=axes.transAxes)

    return Figure(name, driven.id, _SIDE, _SIDE + _LEGEND, draw)
