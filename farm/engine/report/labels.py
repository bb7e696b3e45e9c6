"""Users' names, made fit for a figure or a table."""

import re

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
