"""Colours that readers with any common colour blindness can tell apart."""

from collections.abc import Iterable
from itertools import cycle

INK = "#1c2430"
MUTED = "#5d6878"
GRID = "#e4e8ee"
PAPER = "#ffffff"
BETTER = "#2166ac"
WORSE = "#b35806"

# Okabe and Ito's palette without its faint yellow, then the most distant of Paul Tol's muted colours.
_TOOL_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#222222"),
    *("#332288", "#999933", "#882255", "#888888", "#117733"),
)

Colours = dict[str, str]


def colours_for(tools: Iterable[str]) -> Colours:
    """A colour per tool, in order of first mention. Past twelve they repeat, so charts also write names."""
    return dict(zip(dict.fromkeys(tools), cycle(_TOOL_COLOURS), strict=False))


def tint(colour: str, strength: float) -> str:
    """The colour mixed with white: 0 is white, 1 the colour itself."""
    channels = (round(255 - (255 - channel) * strength) for channel in bytes.fromhex(colour[1:]))
    return "#" + bytes(channels).hex()
