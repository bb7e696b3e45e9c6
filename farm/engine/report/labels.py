"""Users' names, made fit for a figure or a table."""

import re
from collections import Counter
from collections.abc import Iterable

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Users' text without the control characters that XML and fonts have no place for."""
    return _UNPRINTABLE.sub(" ", text)


def shortened(text: str, limit: int = 26) -> str:
    """A name of at most `limit` letters. One from a grid loses its parameters' names before its middle."""
    text = printable(text)
    if len(text) > limit:
        text = re.sub(r"(?<=[\[,])\w+=", "", text)
    return text if len(text) <= limit else f"{text[: limit // 3]}…{text[limit // 3 + 1 - limit :]}"


def short_names(names: Iterable[str], limit: int = 26) -> dict[str, str]:
    """A label for each name, of at most `limit` letters and like no other. Long ones keep what differs."""
    labels = {name: shortened(name, limit) for name in names}
    families: dict[str, list[str]] = {}
    for name in labels:
        families.setdefault(name.partition("[")[0] if name.endswith("]") else labels[name], []).append(name)
    for family in families.values():
        if len(family) > 1 and any("…" in labels[name] for name in family):
            labels |= dict(zip(family, _differences(family, limit), strict=True))
    uses = Counter(labels.values())
    return {
        name: label if uses[label] == 1 else f"{label[: limit - 4]} #{number}"
        for number, (name, label) in enumerate(labels.items(), 1)
    }


def _differences(family: list[str], limit: int) -> list[str]:
    """Each name's start, then the words that not all of them have in that place."""
    words = [re.findall(r"[^\[\],_ ]+", re.sub(r"(?<=[\[,])\w+=", "", printable(name))) for name in family]
    shared = {place for place, column in enumerate(zip(*words, strict=False)) if len(set(column)) == 1}
    tails = [
        shortened(",".join(word for place, word in enumerate(own) if place not in shared), limit - 5)
        for own in words
    ]
    room = limit - 1 - max(map(len, tails))
    start = printable(family[0]).partition("[")[0][:room]
    return [f"{start}…{tail}" for tail in tails]
