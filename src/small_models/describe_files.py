"""Prints a line of JSON about each file. A table shows one row only, since a small model adds up the rows that it sees."""

import json
import re

from agentcore_helpers import read_csv, read_text, sheets_of
from agentcore_tables import Number

TABLE = re.compile(r"\.(csv|tsv|xlsx?|ods)$", re.IGNORECASE)
# The output of a trial is cut beyond this.
OUTPUT_CHARS = 3800


def describe(paths: list[str], start_chars: int) -> None:
    left = OUTPUT_CHARS
    for path in paths:
        try:
            text, columns = describe_table(path) if TABLE.search(path) else (describe_text(path, start_chars), [])
        except (OSError, ValueError) as error:
            text, columns = f"{path}: {error}", []
        line = json.dumps({"path": path, "text": text, "columns": columns}, ensure_ascii=False)
        if len(line) < left:
            left -= len(line) + 1
            print(line)


def describe_table(path: str) -> tuple[str, list[str]]:
    lines: list[str] = []
    columns: list[str] = []
    sheets = sheets_of(path)
    for sheet in list(sheets)[:3]:
        rows = read_csv(path, sheet=sheet)
        first = {name: shown(cell) for name, cell in (rows[0] if rows else {}).items()}
        gaps = [name for name in first if any(row[name] == "" for row in rows)]
        where = f"{path}, sheet={sheet!r}," if len(sheets) > 1 else path
        note = f". Some cells are empty in: {', '.join(gaps)}" if gaps else ""
        lines.append(f"{where} has {len(rows)} rows, like {json.dumps(first, ensure_ascii=False)}{note}")
        columns += first
    return "\n".join(lines), columns


def shown(cell: object) -> object:
    return (int(cell) if cell.is_integer() else float(cell)) if isinstance(cell, Number) else cell


def describe_text(path: str, start_chars: int) -> str:
    text = read_text(path).rstrip()
    lines = text.split("\n")
    # Whole lines only, since half of a secret would not be recognised.
    start = text if len(text) <= start_chars else text[:start_chars].rpartition("\n")[0]
    return f"{path}:\n{start}" + ("" if start == text else f"\n(and more: {len(lines)} lines in all)")
