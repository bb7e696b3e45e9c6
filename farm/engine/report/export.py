"""The files that `farm report` writes: a page, and its tables and figures by themselves."""

import json
import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from farm.core.errors import FarmError, InputError, suggest
from farm.engine.report.figure import Figure, figure_file
from farm.engine.report.latex import to_latex
from farm.engine.report.page import Page, to_html
from farm.engine.report.table import Table, to_csv
from farm.engine.results.layout import QUESTION, REPORT
from farm.engine.results.store import Store

_log = logging.getLogger(__name__)

TABLE_FORMATS = ("csv", "tex")
FIGURE_FORMATS = ("svg", "pdf", "png")
DEFAULT_FORMATS = ("csv", "tex", "svg", "pdf")


class Wanted(NamedTuple):
    """The flags of `farm report` that say what is written."""

    out: Path | None
    export: Path | None
    endings: list[str]
    force: bool
    as_json: bool


def write_files(
    page: Callable[[bool], Page], summary: Any, stores: Sequence[Store], wanted: Wanted
) -> list[str]:
    """Write the page and the export of some results folders, and return where they are.

    `page(True)` is the one to export, which needn't stay small. With an export or JSON to give, a results
    folder that can't take the page is only a warning.
    """
    out, export, endings, force, as_json = wanted
    files, written = {}, []
    if out is None and len(stores) > 1 and not as_json:
        out = Path(REPORT)
    if out:
        files[out] = to_html(page(False))
    if export:
        exported = exported_files(page(True), endings)
        exported["summary.json"] = json.dumps(summary, allow_nan=False, indent=1).encode()
        files |= {export / name: content for name, content in exported.items()}
    save(files, force)
    if out is None and len(stores) == 1:
        name = report_file(stores[0])
        try:
            stores[0].write(name, to_html(page(False)))
            written.append(f"{stores[0]}/{name}")
        except OSError as error:
            problem = f"{stores[0]}: {name} can't be written here ({error}). --out names another place."
            if not (as_json or export):
                raise FarmError(problem) from None
            _log.warning("%s", problem)
    return written + [str(path) for path in (out, export) if path]


def report_file(store: Store) -> str:
    """Where a folder's scores go. A comparison's `report.html` is the comparison, and stays."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        if json.loads(store.read(QUESTION))["command"] == "compare":
            return "scores.html"
    return REPORT


def parse_formats(written: Collection[str]) -> list[str]:
    """File endings from words such as `CSV`, `latex` or `svg,pdf`."""
    words = " ".join(written).lower().replace(",", " ").split()
    endings = ["tex" if word == "latex" else word.lstrip(".") for word in words]
    known = [*TABLE_FORMATS, *FIGURE_FORMATS]
    for ending in endings:
        if ending not in known:
            raise InputError(f"--format {ending}: there is no such format. {suggest(ending, known)}")
    return endings or list(DEFAULT_FORMATS)


def exported_files(page: Page, formats: Collection[str] = DEFAULT_FORMATS) -> dict[str, bytes]:
    """Each table and figure in each format that suits it, by file name."""
    files, heading = {}, page.simulator_heading
    for item, simulator, notes in page.items():
        for ending in formats:
            if isinstance(item, Table) and ending in TABLE_FORMATS:
                files[f"{item.name}.{ending}"] = (
                    to_csv(item, simulator, heading)
                    if ending == "csv"
                    else to_latex(item, simulator, notes, heading)
                )
            elif isinstance(item, Figure) and ending in FIGURE_FORMATS:
                files[f"{item.name}.{ending}"] = figure_file(item, simulator, ending, notes, heading)
    return files


def save(files: Mapping[Path, bytes], force: bool = False) -> None:
    """Write all the files, or none if one would be overwritten unasked."""
    for path in files:
        if path.is_dir():
            raise InputError(f"{path}: this is a folder; name a file.")
        if path.exists() and not force and path.read_bytes() != files[path]:
            raise InputError(f"{path}: this already exists. Choose another place, or add --force.")
    for path, content in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError):
            raise InputError(f"{path.parent}: this is not a folder.") from None
        path.write_bytes(content)
