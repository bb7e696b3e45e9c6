"""The tools of an evaluation: built in, or at a gRPC address."""

import logging
import re
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from farm.core.errors import InputError, suggest
from farm.engine.campaign.checking import errors_at
from farm.regression.case import CallFailed, RegressionTool

log = logging.getLogger(__name__)

BUILT_IN = ("farm", "farm-as-placed", "sharpest", "detour", "random")
DEFAULT_TOOLS = ("farm", "sharpest", "detour", "random")
# Stands for a server that the farm starts.
PROGRAM = "program"

_ADDRESS = re.compile(r"(\[[0-9a-f:.]+\]|[\w.-]+):(\d{1,5})")
_NAME_TIMEOUT_S = 10.0


class Entrant(NamedTuple):
    """`target` is one of `BUILT_IN`, HOST:PORT, or `PROGRAM`."""

    name: str
    target: str

    @property
    def is_remote(self) -> bool:
        return self.target not in (*BUILT_IN, PROGRAM)


def parse_entrants(written: Sequence[str], timeout_s: float) -> list[Entrant]:
    """Entrants from `[NAME=]TOOL` words. A server that is given no name is asked for its own."""
    with errors_at("--tool"):
        given = [_parse(word) for word in written]
    names = [entrant.name for entrant in given if entrant.name]
    require_distinct(given)
    entrants = []
    for name, target in given:
        own_name = _ask_name(target, min(timeout_s, _NAME_TIMEOUT_S)) if target not in BUILT_IN else name
        if not name:
            name = f"{own_name} ({target})" if own_name in names else own_name
            names.append(name)
        entrants.append(Entrant(name, target))
    return entrants


def require_distinct(entrants: Sequence[Entrant]) -> None:
    """Refuse a name that is given twice, and a server: it keeps one set of labels."""
    names = [entrant.name for entrant in entrants if entrant.name]
    for words in (names, [entrant.target for entrant in entrants if entrant.is_remote]):
        if repeated := [word for word in words if words.count(word) > 1]:
            raise InputError(f"The tool {repeated[0]} is given twice.")


def parse_target(written: str) -> str:
    """One of `BUILT_IN`, or HOST:PORT."""
    target = written.strip().lower()
    address = _ADDRESS.fullmatch(target)
    if target not in BUILT_IN and not (address and 0 < int(address[2]) < 65536):
        hint = "" if ":" in target else suggest(target, BUILT_IN)
        raise InputError(f"'{written}' is neither a built-in tool nor HOST:PORT. {hint}".strip())
    return target


def built_in_tool(name: str, seed: Sequence[int]) -> RegressionTool:
    """A built-in tool. Its libraries load only now, so that the processes which run none do without."""
    from farm.regression.tools.baselines import RandomOrder, SharpestFirst
    from farm.regression.tools.detour import Detour
    from farm.regression.tools.farm_tool import FarmTool

    makers: dict[str, Callable[[], RegressionTool]] = {
        "farm": FarmTool,
        "farm-as-placed": partial(FarmTool, as_placed=True),
        "sharpest": SharpestFirst,
        "detour": partial(Detour, seed),
        "random": partial(RandomOrder, seed),
    }
    return makers[name]()


def _parse(word: str) -> Entrant:
    name, _, written = (part.strip() for part in word.rpartition("="))
    target = parse_target(written)
    return Entrant(name or (target if target in BUILT_IN else ""), target)


def _ask_name(address: str, timeout_s: float) -> str:
    from farm.regression.wire.client import RemoteTool

    with closing(RemoteTool(address, timeout_s)) as tool:
        try:
            return "".join(filter(str.isprintable, tool.name())).strip()[:60] or address
        except CallFailed as failure:
            log.warning("%s: %s", address, failure)
            return address
