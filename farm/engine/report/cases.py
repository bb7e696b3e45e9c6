"""What a row or a picture leads to, such as a failure in motion, packed so that a page can hold hundreds."""

import base64
import json
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

# Packed, for all of a page's cases.
_MAX_BYTES = 4 * 2**20
_MAX_HELD = 500


class Widget(NamedTuple):
    """A card that a script brings to life, and that still reads without it.

    `html` goes into the page as it is, so users' text in it must be escaped. Each different `script` and
    `style` goes in once; they hold no data, and the page lets no other script run. One that opens as a
    case gets the event `opened`.
    """

    title: str
    html: str
    script: str
    style: str
    folded: bool = False


@dataclass(frozen=True, eq=False)
class Case:
    """It opens over the page, at a button with the `verb`. Many rows and pictures may share one.

    `make` is called only while the page has room, and gives None if there is nothing to show. The `command`
    shows the same outside the page.
    """

    title: str
    verb: str
    make: Callable[[], Widget | None]
    command: str = ""


class PackedCases:
    """A page's cases, and the widgets of the first, as many as there is room for."""

    def __init__(self, cases: Iterable[Case | None]) -> None:
        self.numbers = {case: number for number, case in enumerate(dict.fromkeys(filter(None, cases)))}
        self.widgets: dict[Case, Widget] = {}
        packer, packed = zlib.compressobj(4), bytearray()
        for case in self.numbers:
            has_room = len(packed) < _MAX_BYTES and len(self.widgets) < _MAX_HELD
            if widget := case.make() if has_room else None:
                self.widgets[case] = widget._replace(html="")
            line = json.dumps([case.title, case.command, widget.html if widget else ""])
            packed += packer.compress(f"{line}\n".encode())
        self.text = base64.b64encode(packed + packer.flush()).decode()

    def label(self, case: Case | None) -> str:
        """What a case's button says. There is none for a case with nothing to give."""
        return "" if case is None else case.verb if case in self.widgets else "Command" * bool(case.command)


def pack(content: bytes) -> str:
    """As `unpack` in `page.js` takes it."""
    return base64.b64encode(zlib.compress(content, 4)).decode()
