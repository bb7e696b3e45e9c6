"""The layouts in which pandas writes a table as one JSON object."""

from typing import Any

from farm.driving.formats.road_files.values import named


def records_in(table: dict[str, Any]) -> list[Any] | None:
    """The rows of a table by columns, or in the `split`, `table` or `index` layout; else None."""
    match table:
        case {"columns": list(names), "data": list(rows)} if all(isinstance(row, list) for row in rows):
            return [dict(zip(map(str, names), row, strict=False)) for row in rows]
        case {"schema": dict(), "data": list(rows)}:
            return rows
    if table and all(isinstance(row, dict) and {"x", "y"} <= named(row).keys() for row in table.values()):
        return list(table.values()) if all(map(str.isdecimal, table)) else None
    if not _is_by_columns(table):
        return None
    columns = {
        name: dict(enumerate(cells)) if isinstance(cells, list) else cells for name, cells in table.items()
    }
    return [{name: cells[row] for name, cells in columns.items()} for row in next(iter(columns.values()))]


def _is_by_columns(table: dict[str, Any]) -> bool:
    """Whether every value has a cell for each of the same rows, and the cells hold roads or coordinates."""
    fields = named(table)
    main = next((fields[name] for name in ("road_points", "road", "x") if name in fields), None)
    if isinstance(main, dict):
        is_one_road = not main or bool({"road_points", "x", "y"} & named(main).keys())
        return not is_one_road and all(
            isinstance(own, dict) and own.keys() == main.keys() for own in table.values()
        )
    if not isinstance(main, list) or not all(
        isinstance(own, list) and len(own) == len(main) for own in table.values()
    ):
        return False
    match main:
        case [[list() | dict(), *_], *_] | [str(), *_]:
            return True
    return main is fields.get("x") and "y" in fields
