"""The runbook as a web page, which the live page and the alerts link to."""

import re
from importlib.resources import files

from markdown_it import MarkdownIt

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
    source = (files("farm.operations.monitoring") / "runbook.md").read_text(encoding="utf-8")
    body = re.sub(
        r"<h2>(\w+)", lambda found: f'<h2 id="{found[1].lower()}">{found[1]}', MarkdownIt().render(source)
    )
    return f"{_HEAD}<style>{_STYLE}</style>\n{body}</html>\n"
