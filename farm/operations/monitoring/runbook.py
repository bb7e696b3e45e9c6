"""The runbook as a web page, which the live page and the alerts link to, and each entry's first step."""

import re
import shlex
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

_HEAD = (
    '<!doctype html><html lang="en"><meta charset="utf-8"><title>SDC Farm runbook</title>'
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
)
_STYLE = (
    ":root{color-scheme:light dark}body{font:16px/1.5 system-ui,sans-serif;max-width:46rem;margin:2rem auto;"
    "padding:0 1rem}h2{margin-top:2.5rem}h2:target{color:#d9480f}code{background:#8882;padding:0 .25em}"
)


def runbook_html() -> str:
    """Headings get the anchors that GitHub would give them, so that one link serves both."""
    from markdown_it import MarkdownIt

    body = re.sub(
        r"<h2>(\w+)", lambda found: f'<h2 id="{found[1].lower()}">{found[1]}', MarkdownIt().render(_source())
    )
    return f"{_HEAD}<style>{_STYLE}</style>\n{body}</html>\n"


def first_step(name: str, words: Sequence[tuple[str, str]], is_one_off: bool = True) -> str:
    """An entry's first step, with values for its capitals. A flag is given again for each further value.

    On a standing farm it is never a resume, which would run an author's code outside its sandbox.
    """
    entry = _source().partition(f"## {name}\n")[2]
    steps = (" ".join(step.split()) for step in re.split(r"(?m)^(?:\d\.|##) ", entry)[1:])
    step = next(step for step in steps if is_one_off or "farm resume" not in step)

    def filled(found: re.Match[str]) -> str:
        values = [shlex.quote(value) for word, value in words if word == found[2]]
        return " ".join(f"{found[1] or ''}{value}" for value in values) or found[0]

    return re.sub(r"(--\w+ )?\b(DIR|JOB|NODE|TOOL)\b", filled, step)


@cache
def _source() -> str:
    return (files("farm.operations.monitoring") / "runbook.md").read_text(encoding="utf-8")
