"""A page's tables and figures as files of their own."""

from collections.abc import Collection, Mapping
from pathlib import Path

from farm.core.errors import InputError, suggest
from farm.engine.report.figure import Figure, figure_file
from farm.engine.report.latex import to_latex
from farm.engine.report.page import Page
from farm.engine.report.table import Table, to_csv

TABLE_FORMATS = ("csv", "tex")
FIGURE_FORMATS = ("svg", "pdf", "png")
DEFAULT_FORMATS = ("csv", "tex", "svg", "pdf")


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
    files = {}
    for item, simulator, notes in page.items():
        for ending in formats:
            if isinstance(item, Table) and ending in TABLE_FORMATS:
                files[f"{item.name}.{ending}"] = (
                    to_csv(item, simulator) if ending == "csv" else to_latex(item, simulator, notes)
                )
            elif isinstance(item, Figure) and ending in FIGURE_FORMATS:
                files[f"{item.name}.{ending}"] = figure_file(item, simulator, ending, notes)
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
