"""The files that `farm report` writes: a page, and its tables and figures by themselves."""

import json
import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure as Sheet

from farm.core.errors import FarmError, InputError, suggest
from farm.engine.report.figure import Figure, figure_file, sheet_of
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
    only: str | None = None


def write_files(
    page: Callable[[bool], Page], summary: Any, stores: Sequence[Store], wanted: Wanted
) -> list[str]:
    """Write the page and the export of some results folders, and return where they are.

    `page(True)` is the one to export, which needn't stay small. With an export or JSON to give, a results
    folder that can't take the page is only a warning.
    """
    out, export, endings, force, as_json, only = wanted
    if only is not None:
        return _write_one(page(True), only, wanted)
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


def _write_one(page: Page, name: str, wanted: Wanted) -> list[str]:
    """A paper has its own captions, so the item's is only logged."""
    items = {
        item.name: (item, simulator)
        for item, simulator, _ in page.items()
        if isinstance(item, Table | Figure)
    }
    fitting = [name] if name in items else [one for one in items if one.startswith(name)]
    if len(fitting) != 1:
        raise InputError(
            f"--only {name}: name one table or figure. These are: {', '.join(fitting or items)}."
        )
    (item, simulator), heading = items[fitting[0]], page.simulator_heading
    formats = TABLE_FORMATS if isinstance(item, Table) else FIGURE_FORMATS
    paths = (
        [wanted.out]
        if wanted.out
        else [Path(wanted.export or "", f"{item.name}.{one}") for one in wanted.endings if one in formats]
    )
    files = {}
    for path in paths or [Path()]:
        if (ending := path.suffix.lower()[1:]) not in formats:
            raise InputError(f"--only {name}: it is written as .{' or .'.join(formats)}.")
        if isinstance(item, Figure):
            files[path] = figure_file(item, simulator, ending, heading=heading, with_footer=False)
        else:
            files[path] = (
                to_csv(item, simulator, heading) if ending == "csv" else to_latex(item, simulator, None)
            )
    save(files, wanted.force)
    _log.warning("For its caption: %s. %s %s: %s.", item.title, item.caption, heading, simulator)
    return list(map(str, files))


class Sheets(Mapping[str, Sheet]):
    """A page's figures by name, each drawn when it is asked for."""

    def __init__(self, page: Page) -> None:
        self._figures = {item.name: item for item, *_ in page.items() if isinstance(item, Figure)}

    def __getitem__(self, name: str) -> Sheet:
        return sheet_of(self._figures[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._figures)

    def __len__(self) -> int:
        return len(self._figures)

    def __repr__(self) -> str:
        return f"<Figures: {', '.join(self)}>"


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
