"""The report of one or more campaigns: which sections it has, and in what order."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from farm.core.wording import count_of
from farm.driving.analysis.estimates import estimate_of, is_estimating
from farm.driving.analysis.measures.summary import Summary
from farm.driving.report.sections import comparisons, counts, failure_kinds
from farm.driving.report.sections.across_setups import agents, agreement, grid
from farm.driving.report.sections.feature_maps import feature_maps
from farm.driving.report.sections.gallery import gallery
from farm.driving.report.sections.leaderboard import leaderboard, overall
from farm.driving.report.sections.probabilities import probabilities
from farm.driving.report.sections.reproduction import reproduction
from farm.driving.report.sections.safe_regions import limits, safe_regions, worse_regions
from farm.driving.report.sections.timing import timing
from farm.driving.report.sections.view import View
from farm.driving.results.eras import remarks_on
from farm.engine.report.page import Item, Page, Part, Section
from farm.engine.report.palette import colours_for
from farm.engine.results.layout import safe_name

# These keep the page small. An export has no such limits.
_MAX_DRAWN_CONTESTS = 8
_MAX_CARDS = 48
_MAX_VERDICTS = 2

# Without other road users, and with them.
_TERMS = (
    "An OBE is a test in which the car left its lane, "
    "and coverage counts the cells of the feature map that a run's distinct OBEs fill.",
    "A collision is avoidable if the careful driver of UN R157 gets through the same scenario, and "
    "distinct if no earlier one of its run lies in the same tenth of every parameter's range.",
)
_OF_AN_ESTIMATE = ("How often", "Where it is safe", "Runs", "Reproduce")
_LEADS = {
    "How often": "Under the setup's distributions. A failure is avoidable if the careful driver has none.",
    "Where it is safe": (
        "A map judges each place by the tests around it, and none that is far from every test. "
        "A sentence was found with half of the tests and checked on the other half."
    ),
    "Tests": "Means per run. A test is one road or scenario submitted, valid or not.",
    "Distributions": (
        "A dot is a run; a box spans the quartiles, with a bar at the median. Distinct OBEs count a failure "
        "once, however often its road is resubmitted, moved or extended. Sparseness needs two OBEs in a run."
    ),
    "Progress": "How soon the failures came, and whether a tool still found new ones at the end.",
    "Feature maps": "Each OBE is placed by the shape of the road around it and by how the car drove there.",
    "Significance": "Whether the differences between tools are more than the luck of the seeds.",
    "Kinds of failure": "How the car failed, told from the road and the trace.",
    "Failures": (
        "Each tool's most varied failures. The car's lane is white, its path has the tool's colour, and the "
        "red ring marks where it failed. Click a picture to play it."
    ),
    "Time": "Where the time went. Waiting and retries are never charged to a tool.",
    "Runs": "Every planned run, however it ended.",
    "Reproduce": (
        "Under a test or simulated budget, a deterministic simulator and generator "
        "give the same tests on any pool."
    ),
}


def campaign_page(summary: Summary, everything: bool = False) -> Page:
    """The page. With `everything`, all setups get figures, however many there are."""
    views = _views(summary)
    drawn = views if everything else views[:_MAX_DRAWN_CONTESTS]
    cards = max(4, _MAX_CARDS // max(1, len(drawn)))
    contents: dict[str, Callable[[], list[Part]]] = {
        "Leaderboard": lambda: [
            *agents(views, summary.simulator),
            *_parts(partial(leaderboard, with_verdict=len(views) > 1), views),
            *overall(views),
            *grid(views, summary.simulator),
            *agreement(views, summary.simulator),
        ],
        "How often": lambda: _parts(probabilities, views),
        "Where it is safe": lambda: [
            *_parts(safe_regions, drawn),
            *worse_regions(views),
            *limits(views, summary.simulator),
        ],
        "Tests": lambda: _parts(counts.outcomes, views),
        "Distributions": lambda: _parts(comparisons.box_plots, drawn),
        "Progress": lambda: _parts(comparisons.progress, drawn),
        "Feature maps": lambda: _parts(feature_maps, drawn),
        "Significance": lambda: _parts(comparisons.significance, drawn),
        "Kinds of failure": lambda: _parts(failure_kinds.kinds, views),
        "Failures": lambda: _parts(
            lambda view: [
                *(gallery(view, cards) if view in drawn else []),
                *failure_kinds.all_failures(view),
            ],
            views,
        ),
        "Time": lambda: _parts(timing, drawn),
        "Runs": lambda: _parts(counts.runs, views),
        "Reproduce": lambda: reproduction(summary),
    }
    runs = [run for standings in summary.standings for run in standings.contest.all_runs()]
    # An estimate's tests are aimed at failures, so counting them would mislead.
    titles = _OF_AN_ESTIMATE if all(map(is_estimating, runs)) else contents
    leads = _LEADS | {"Leaderboard": _leaderboard_lead(summary)}
    sections = [Section(title, leads[title], contents[title]()) for title in titles]
    warnings = [
        *_unfinished(summary),
        *_counted_only(summary),
        *summary.notes,
        *dict.fromkeys(remark for folder in summary.folders for remark in remarks_on(folder)),
        *(text for view in views for text in counts.node_warnings(view)),
    ]
    if len(drawn) < len(views):
        warnings.append(f"Only the first {len(drawn)} setups have figures here; --export writes them all.")
    title = ", ".join(dict.fromkeys(folder.campaign.name for folder in summary.folders))
    colours = views[0].colours if views else {}
    return Page(title, summary.simulator, colours, sections, _facts(summary), warnings, _verdicts(views))


def _verdicts(views: Sequence[View]) -> list[str]:
    verdicts = [
        f"Setup {view.standings.contest.name}: " * (len(views) > 1) + view.standings.verdict.sentence
        for view in views
        if len(view.tools) > 1
    ]
    verdicts += [
        f"Setup {view.standings.contest.name}: " * (len(views) > 1) + found.in_words()
        for view in views
        for found in filter(None, map(estimate_of, view.standings.contest.all_runs()))
    ]
    if len(verdicts) > _MAX_VERDICTS:
        return [*verdicts[:_MAX_VERDICTS], "Each further setup has its own below."]
    return verdicts


def _views(summary: Summary) -> list[View]:
    # By the campaign's order, not the ranking, so that no colour changes while a campaign runs.
    planned = [tool for folder in summary.folders for tool in folder.campaign.tools]
    colours = colours_for([*planned, *(tool for one in summary.standings for tool in one.contest.runs)])
    names = [safe_name(standings.contest.name) for standings in summary.standings]
    uses = Counter(name.lower() for name in names)
    return [
        View(standings, colours, name if uses[name.lower()] == 1 else f"{name}-{count}")
        for count, (standings, name) in enumerate(zip(summary.standings, names, strict=True), 1)
    ]


def _parts(section: Callable[[View], list[Item]], views: Sequence[View]) -> list[Part]:
    return [
        Part(
            f"Setup {view.standings.contest.name}" if len(views) > 1 else "",
            view.standings.contest.simulator,
            section(view),
        )
        for view in views
    ]


def _leaderboard_lead(summary: Summary) -> str:
    keys = dict.fromkeys(standings.rank_by for standings in summary.standings)
    titles = [
        measure.title + ", lowest first" * (not measure.higher_is_better)
        for measure in map(summary.scoring.measures.__getitem__, keys)
    ]
    terms = dict.fromkeys(_TERMS[standings.contest.has_traffic] for standings in summary.standings)
    return " ".join([f"Means per run, ranked by: {' or '.join(titles)}.", *terms])


def _unfinished(summary: Summary) -> list[str]:
    statuses = Counter(run.status for standings in summary.standings for run in standings.contest.all_runs())
    planned = statuses.total()
    del statuses["done"]
    if not statuses:
        return []
    kinds = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    scored = sum(len(runs) for standings in summary.standings for runs in standings.scored.values())
    left_out = planned - scored
    return [
        f"{statuses.total()} of {planned} runs did not finish ({kinds}): "
        f"{statuses.total() - left_out} scored as far as they got, {left_out} left out of the means."
    ]


def _counted_only(summary: Summary) -> list[str]:
    by_tool: dict[str, list[str]] = {}
    for run in (run for folder in summary.folders for run in folder.manifest.get("counted_only", ())):
        by_tool.setdefault(run["tool"], []).append("?" if run["failures"] is None else str(run["failures"]))
    return [
        f"{count_of(len(failures), 'run')} of {tool} came with statistics alone, and can't be scored here. "
        f"Failures by their own count: {', '.join(failures)}."
        for tool, failures in by_tool.items()
    ]


def _facts(summary: Summary) -> dict[str, str]:
    runs = [run for standings in summary.standings for run in standings.contest.all_runs()]
    done = sum(run.status == "done" for run in runs)
    avoidable = f"{sum(len(run.avoidable_positions) for run in runs):,}"
    return {
        "Tools": f"{len({tool for standings in summary.standings for tool in standings.scored}):,}",
        "Runs done": f"{done:,} of {len(runs):,}",
        "Tests": f"{sum(len(run.test_rows) for run in runs):,}",
        "OBEs": f"{sum(len(run.obes) for run in runs):,}",
    } | ({"Avoidable collisions": avoidable} if any(run.has_traffic for run in runs) else {})
