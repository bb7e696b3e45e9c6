"""Reading a campaign file's YAML, keeping the line that each key stands on."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from farm.core.errors import InputError
from farm.core.text import read_text
from farm.engine.campaign.section import normal_key

MAX_BYTES = 1_000_000
MAX_DEPTH = 32
# Counted with aliases expanded, since a few lines of them can stand for billions of values.
MAX_VALUES = 200_000

Lines = dict[tuple[str, ...], int]


class _Loader(yaml.SafeLoader):
    """Reads `1e-3` as a number, as YAML 1.2 does, and a date as the text that was written."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$"), "-+0123456789"
)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: node.value)


def read_document(path: Path, keys: Collection[str]) -> tuple[dict[str, Any], Lines]:
    """The file's mapping, and the line of each key by its path. `keys` tell a key from a title."""
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a campaign file may have {MAX_BYTES:,} bytes at most.")
    text = _without_title(path, read_text(path), keys)
    try:
        _check_nesting(path, text)
        loader = _Loader(text)
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            raise InputError(f"{path}, line 1: a campaign is a YAML mapping with at least the key `tools`.")
        return _construct(path, root, loader), _lines_of(root)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = "indent with spaces, not tabs" if "'\\t'" in (error.problem or "") else error.problem
        raise InputError(f"{path}, line {mark.line + 1 if mark else 1}: not valid YAML: {cause}.") from None
    except (yaml.YAMLError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None


def _without_title(path: Path, text: str, keys: Collection[str]) -> str:
    """Blank out a title above the first key, and lines of nothing but white space or separators."""
    lines = ["" if re.fullmatch(r"[\s;,]*", line) else line for line in text.split("\n")]
    for number, line in enumerate(lines):
        # The campaign's own keys are single words, but for `keep traces` and `parallel runs`.
        key = re.match(r"\s*([^#]*?)\s*:(\s|$)", line)
        is_key = key and (" " not in key[1] or normal_key(key[1]) in keys)
        if is_key or line.lstrip().startswith(("{", "[", "-", "%")):
            break
        if meant := _mistyped_key(line, keys):
            raise InputError(
                f"{path}, line {number + 1}: write `{meant}: VALUE`, with a colon and then a space. "
                "If this line is a title, begin it with #."
            )
        lines[number] = ""
    return "\n".join(lines)


def _mistyped_key(line: str, keys: Collection[str]) -> str | None:
    """The key that a line such as `seed:7`, `seed = 7`, `seed 7` or `simulater:beamng` was meant to set."""
    if setting := re.match(r"\s*(\w[\w -]*?)\s*[:=\uff1a]", line):
        nearest = get_close_matches(normal_key(setting[1]), keys, n=1, cutoff=0.75)
        is_bare = re.fullmatch(r"\s*[A-Za-z_]+[:=][^\s/]\S*\s*(#.*)?", line)
        return nearest[0] if nearest else setting[1] if is_bare else None
    words = re.split(r"[\s;,]+", line.partition("#")[0].strip())
    # A title may begin with a key's word, as in `Simulator comparison`, but then it has a capital.
    is_setting = len(words) == 2 and (words[0].islower() or words[1].isdecimal())
    return normal_key(words[0]) if is_setting and normal_key(words[0]) in keys else None


def _check_nesting(path: Path, text: str) -> None:
    depth = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise InputError(f"{path}, line {line}: nested more than {MAX_DEPTH} levels deep.")


def _construct(path: Path, root: yaml.MappingNode, loader: _Loader) -> dict[str, Any]:
    stack: list[tuple[yaml.Node, int]] = [(root, 0)]
    for _ in range(MAX_VALUES):
        if not stack:
            return loader.construct_document(root)
        node, depth = stack.pop()
        if depth > MAX_DEPTH:
            break
        if isinstance(node, yaml.MappingNode):
            _check_keys(path, node)
            stack += [(value, depth + 1) for _, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            stack += [(value, depth + 1) for value in node.value]
    raise InputError(
        f"{path}: with aliases expanded it has over {MAX_VALUES:,} values or {MAX_DEPTH} levels."
    )


def _check_keys(path: Path, mapping: yaml.MappingNode) -> None:
    seen = set()
    for key, _ in mapping.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(f"{path}, line {line}: a key must be plain text; put it in quotes.")
        if key.value in seen:
            raise InputError(f"{path}, line {line}: '{key.value}' is given twice.")
        seen.add(key.value)
        if not key.tag.endswith(":merge"):
            key.tag = "tag:yaml.org,2002:str"  # A tool may be called `no` or `2021`.


def _lines_of(node: yaml.Node, above: tuple[str, ...] = ()) -> Lines:
    lines: Lines = {}
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        here = (*above, normal_key(key.value))
        lines |= {here: key.start_mark.line + 1} | _lines_of(value, here)
    return lines
