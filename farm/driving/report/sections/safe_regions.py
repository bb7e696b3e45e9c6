"""Where each setup's agent is safe, where one of two is worse, and the limits that a grid shows."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import combinations, islice, takewhile

from farm.core.errors import InputError
from farm.core.wording import count_of
from farm.driving.analysis.measures.contests import Contest
from farm.driving.analysis.measures.runs import StoredRun
from farm.driving.report.maps.safety import Safety
from farm.driving.report.sections.view import View
from farm.engine.report.page import Item, Part

_MAX_PAIRS = 6
_BLIND_GENERATORS = ("random", "sobol", "replay")


def safe_regions(view: View) -> list[Item]:
    """From all tools' tests together."""
    contest = view.standings.contest
    return map_items(view.name("map"), view.title("Map"), {contest.name: contest.all_runs()})


def map_items(name: str, title: str, runs: Mapping[str, Sequence[StoredRun]]) -> list[Item]:
    """None for tests without parameters."""
    with suppress(InputError):
        return Safety(runs).items(name, title)
    return []


def worse_regions(views: Sequence[View]) -> list[Part]:
    """For setups that differ in their agent alone."""
    pairs = (
        (one, other)
        for one, other in combinations((view.standings.contest for view in views), 2)
        if one.setup.scenario and one.without_agent == other.without_agent and one.identity != other.identity
    )
    parts = []
    for count, pair in enumerate(islice(pairs, _MAX_PAIRS), 1):
        agents = [one.setup.agent_label or "the default driver" for one in pair]
        names = agents if len(set(agents)) > 1 else [one.name for one in pair]
        title, runs = " against ".join(one.name for one in pair), (one.all_runs() for one in pair)
        items = map_items(f"worse-{count}", title, dict(zip(names, runs, strict=True)))
        parts.append(Part(title, pair[0].simulator, items))
    return parts


def limits(views: Sequence[View], simulator: str) -> list[Part]:
    """Along each number that a grid varies, how far the setups go without a failure."""
    lines: dict[tuple[object, ...], dict[float, Contest]] = {}
    for contest in (view.standings.contest for view in views):
        grid = contest.setup_name.partition("[")[0]
        for key, value in contest.grid_values.items():
            if isinstance(value, int | float):
                rest = ", ".join(f"{name} {own}" for name, own in contest.grid_values.items() if name != key)
                lines.setdefault((key, f"Setup {grid}" + f" with {rest}" * bool(rest)), {})[value] = contest
    sentences = [
        f"{where}: {sentence}"
        for (key, where), cells in lines.items()
        for is_falling in (False, True)
        if (sentence := _limit(str(key), sorted(cells.items(), key=lambda cell: cell[0], reverse=is_falling)))
    ]
    return [Part("Limits", simulator, sentences[: 2 * _MAX_PAIRS])]


def _limit(key: str, cells: Sequence[tuple[float, Contest]]) -> str:
    """Chance misses failures that a search finds, so only a search's tests can speak for a limit."""
    clear = list(takewhile(lambda cell: not any(run.count("fail") for run in cell[1].all_runs()), cells))
    if not 0 < len(clear) < len(cells):
        return ""
    (last, contest), (first_failing, _) = clear[-1], cells[len(clear)]
    searches = [
        run
        for run in contest.all_runs()
        if run.folder.campaign.tools[run.key.tool].generator not in _BLIND_GENERATORS
    ]
    if tests := sum(run.count("pass") for run in searches):
        tools = ", ".join(dict.fromkeys(run.key.tool for run in searches))
        return (
            f"the limit of {key} lies between {last:g} and {first_failing:g}. "
            f"At {last:g}, {tools} searched with {count_of(tests, 'test')} and found no failure."
        )
    advice = "boundary" if contest.setup.scenario else "apex"
    return f"no test failed at {key} {last:g}, but no tool searched there, so that is no limit. Add {advice}."
