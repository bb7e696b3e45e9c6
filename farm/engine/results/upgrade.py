"""Gives the files of an older format today's columns, since pandas takes a data set's from its first file."""

from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from farm.engine.results import layout
from farm.engine.results.damage import DamagedFile
from farm.engine.results.folder import BaseFolder
from farm.engine.results.schema import to_parquet


def upgrade(folder: BaseFolder[Any]) -> None:
    """Rewrite the data sets that lack a column. One that is cut short is taken up again the next time."""
    for name, schema in folder.schemas.items():
        marker = f"{name}/{layout.SCHEMA_FILE}"
        empty = folder.with_setup_columns(schema.empty_table())
        columns = _columns_of(folder, marker)
        if columns == empty.column_names:
            continue
        for file in folder.files_of(name):
            if file != marker and _columns_of(folder, file) not in (None, empty.column_names):
                copy_upgraded(folder, file, folder)
        folder.store.write(marker, to_parquet(empty))


def copy_upgraded(source: BaseFolder[Any], file: str, target: BaseFolder[Any]) -> None:
    """Write a data set's file with all of today's columns. A damaged one goes as it is, to be noticed."""
    try:
        data = to_parquet(target.with_setup_columns(source.read_file(file)))
    except DamagedFile:
        data = source.store.read(file)
    target.store.write(file, data)


def _columns_of(folder: BaseFolder[Any], file: str) -> list[str] | None:
    try:
        return pq.read_schema(pa.BufferReader(folder.store.read(file))).names
    except (pa.ArrowException, FileNotFoundError):
        return None
    except OSError:
        folder.store.read(file)  # Arrow reports a bad footer so too; only the store's own errors count.
        return None
