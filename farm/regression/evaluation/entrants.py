"""The tools of an evaluation: built in, or at a gRPC address."""

import logging
import re
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

from farm.core.errors import InputError, suggest
from farm.regression.case import CallFailed, RegressionTool
from farm.regression.tools.baselines import RandomOrder, SharpestFirst
from farm.regression.tools.detour import Detour
from farm.regression.tools.farm_tool import FarmTool
from farm.regression.wire.client import RemoteTool

log = logging.getLogger(__name__)

BUILT_IN: dict[str, Callable[[Sequence[int]], RegressionTool]] = {
    "farm": lambda seed: FarmTool(),
    "farm-as-placed": lambda seed: FarmTool(as_placed=True),
    "sharpest": lambda seed: SharpestFirst(),
    "detour": Detour,
    "random": RandomOrder,
}
DEFAULT_TOOLS = ("farm", "sharpest", "detour", "random")

_ADDRESS = re.compile(r"(\[[0-9a-f:.]+\]|[\w.-]+):(\d{1,5})")
_NAME_TIMEOUT_S = 10.0


class Entrant(NamedTuple):
    """`target` is a key of `BUILT_IN`, or HOST:PORT."""

    name: str
    target: str

    @property
    def is_remote(self) -> bool:
        return self.target not in BUILT_IN


def parse_entrants(written: Sequence[str], timeout_s: float) -> list[Entrant]:
    """Entrants from `[NAME=]TOOL` words. A server that is given no name is asked for its own."""
    given = [_parse(word) for word in written]
    names = [entrant.name for entrant in given if entrant.name]
    # A server keeps one set of labels, so two entrants on it would overwrite each other's.
    addresses = [entrant.target for entrant in given if entrant.is_remote]
    for words in (names, addresses):
        if repeated := [word for word in words if words.count(word) > 1]:
            raise InputError(f"--tool: {repeated[0]} is given twice.")
    entrants = []
    for name, target in given:
        own_name = _ask_name(target, min(timeout_s, _NAME_TIMEOUT_S)) if target in addresses else name
        if not name:
            name = f"{own_name} ({target})" if own_name in names else own_name
            names.append(name)
        entrants.append(Entrant(name, target))
    return entrants


def _parse(word: str) -> Entrant:
    name, _, target = (part.strip() for part in word.rpartition("="))
    target = target.lower()
    if target in BUILT_IN:
        return Entrant(name or target, target)
    address = _ADDRESS.fullmatch(target)
    if not address or not 0 < int(address[2]) < 65536:
        hint = "" if ":" in target else suggest(target, BUILT_IN)
        raise InputError(f"--tool {word}: this is neither a built-in tool nor HOST:PORT. {hint}".strip())
    return Entrant(name, target)


def _ask_name(address: str, timeout_s: float) -> str:
    with closing(RemoteTool(address, timeout_s)) as tool:
        try:
            return "".join(filter(str.isprintable, tool.name())).strip()[:60] or address
        except CallFailed as failure:
            log.warning("%s: %s", address, failure)
            return address
