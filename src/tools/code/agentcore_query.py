"""Runs SQL on tables as people save them."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Any

from agentcore_tables import NoNumber, Number, Row

DATE = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4})")
QUOTED = re.compile(r"""('[^']*')|"([^"]*)\"""")


@dataclass
class Column:
    name: str
    is_numeric: bool
    cells: list[Any]
    # What SQL sees in place of each cell.
    values: list[Any]


def columns_of(rows: list[Row]) -> list[Column]:
    return [_column(name, [row[name] for row in rows]) for name in (rows[0] if rows else [])]


def _column(name: str, cells: list[Any]) -> Column:
    # Digits that are no number, as with a leading zero, show that the column holds codes.
    is_code = any(isinstance(cell, NoNumber) and cell.isdigit() for cell in cells)
    if not is_code and any(isinstance(cell, Number) for cell in cells) and all(_is_amount(cell) for cell in cells):
        return Column(name, True, cells, [float(cell) if isinstance(cell, Number) else None for cell in cells])
    return Column(name, False, cells, [text or None for text in _iso_dates([str(cell) for cell in cells])])


def _is_amount(cell: object) -> bool:
    return isinstance(cell, (Number, NoNumber))


def _iso_dates(texts: list[str]) -> list[str]:
    """SQL sorts and compares only ISO dates. Where nothing shows which part is the day, none is changed."""
    found = [match for text in texts if (match := DATE.fullmatch(text))]
    day_first = any(match[2] == "." or int(match[1]) > 12 for match in found)
    if day_first == any(int(match[3]) > 12 for match in found):
        return texts

    def iso(text: str) -> str:
        match = DATE.fullmatch(text)
        if not match:
            return text
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        return date(int(match[4]), int(month), int(day)).isoformat()

    try:
        return [iso(text) for text in texts]
    except ValueError:
        return texts


def stacked(tables: dict[str, list[Column]]) -> list[Column]:
    """One table for several with the same columns, such as one for each month. A small model is poor at unions."""
    parts = [{column.name.casefold(): column for column in columns} for columns in tables.values()]
    kinds = [{name: column.is_numeric for name, column in part.items()} for part in parts]
    if len(parts) < 2 or any(kind != kinds[0] for kind in kinds):
        return []
    return [
        Column(
            column.name,
            column.is_numeric,
            [cell for part in parts for cell in part[name].cells],
            [value for part in parts for value in part[name].values],
        )
        for name, column in parts[0].items()
    ]


def select(sql: str, tables: dict[str, list[Column]]) -> tuple[list[str], list[tuple[Any, ...]]]:
    """The header and the rows."""
    database = _database()
    database.create_collation("NOCASE", lambda a, b: (a.casefold() > b.casefold()) - (a.casefold() < b.casefold()))
    names = {}
    for table, columns in tables.items():
        for column in columns:
            _check_numbers(column, sql)
            names[sql_name(column.name)] = column.name
        fields = [f"{sql_name(it.name)} {'REAL' if it.is_numeric else 'TEXT COLLATE NOCASE'}" for it in columns]
        database.execute(f"CREATE TABLE {table} ({', '.join(fields)})")
        database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", zip(*(it.values for it in columns)))
    # SQLite takes an unknown name in double quotes for a text, and would give its sum as 0.
    cursor = database.execute(QUOTED.sub(lambda match: match[1] or f"`{match[2]}`", sql))
    if cursor.description is None:
        raise ValueError("Only a SELECT can be run")
    return [names.get(field[0], field[0]) for field in cursor.description], cursor.fetchall()


def sql_name(name: str) -> str:
    """One that needs no quotes, since a small model leaves them out."""
    plain = re.sub(r"\W+", "_", name.replace("%", " percent ")).strip("_")
    database = _database()
    try:
        database.execute(f"CREATE TABLE t ({plain} TEXT)")
        database.execute(f"SELECT t.{plain}, {plain} FROM t")
    except database.Error:
        return f"the_{plain}"
    return plain


def _database() -> Any:
    import sqlite3  # Some builds of Python lack it, and the other helpers must work there.

    return sqlite3.connect(":memory:")


def _check_numbers(column: Column, sql: str) -> None:
    """A word such as n/a is a missing value. A cell with digits that cannot be read would be left out of a sum unseen."""
    if column.is_numeric and re.search(rf"(?<!\w){sql_name(column.name)}(?!\w)", sql, re.IGNORECASE):
        for cell in column.cells:
            if isinstance(cell, NoNumber) and re.search(r"\d", cell):
                raise ValueError(cell.why)


def as_saved(name: str, values: list[Any], columns: list[Column]) -> list[Any]:
    """A column that is only copied gets back the spelling that its cells had."""
    for column in (it for it in columns if it.name.casefold() == name.casefold()):
        spellings = dict(zip(column.values, column.cells))
        if len({str(cell) for value, cell in zip(column.values, column.cells) if value is None}) > 1:
            spellings[None] = ""
        if all(value in spellings for value in values):
            return [spellings[value] for value in values]
    return values
