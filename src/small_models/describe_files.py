"""Prints a line of JSON about each file. A table shows one row only, since a small model adds up the rows that it sees."""

import json
import re
from typing import Any

from agentcore_helpers import read_csv, read_text, sheets_of, tables_in
from agentcore_query import Column, columns_of, sql_name

TABLE = re.compile(r"\.(csv|tsv|xlsx?|ods)$", re.IGNORECASE)
# The output of a trial is cut beyond this.
OUTPUT_CHARS = 3800
LISTED_VALUES = 6


def for_programs(paths: list[str], task: str, start_chars: int) -> None:
    """Each begins with the call that reads it, which a small model copies."""
    descriptions = []
    for path in paths:
        try:
            text, columns = describe_table(path, task) if TABLE.search(path) else (describe_text(path, start_chars), [])
        except (OSError, ValueError) as error:
            text, columns = f"{path}: {error}", []
        descriptions.append((path, text, columns))
    report(descriptions, task)


def for_queries(paths: list[str], task: str) -> None:
    descriptions = []
    for name, path, columns in tables_in(paths):
        lines = [f"CREATE TABLE {name} ( -- {path}, {len(columns[0].cells)} rows"]
        for column in columns:
            end = "" if column is columns[-1] else ","
            note = note_on(column.values, task, "NULL").replace('"', "'")
            lines.append(f"  {sql_name(column.name)} {'REAL' if column.is_numeric else 'TEXT'}{end} -- {note}")
        descriptions.append((path, "\n".join([*lines, ");"]), columns))
    report(descriptions, task)


def report(descriptions: list[tuple[str, str, list[Column]]], task: str) -> None:
    left = OUTPUT_CHARS
    for path, text, columns in descriptions:
        names, matched = [it.name for it in columns], [it.name for it in columns if in_task(it.values, task)]
        line = quoted({"path": path, "text": text, "columns": names, "matched": matched})
        if len(line) < left:
            left -= len(line) + 1
            print(line)


def describe_table(path: str, task: str) -> tuple[str, list[Column]]:
    lines: list[str] = []
    columns: list[Column] = []
    sheets = sheets_of(path)
    for sheet in list(sheets)[:3]:
        rows = read_csv(path, sheet=sheet)
        own = columns_of(rows)
        where = quoted(path) + (f", sheet={quoted(sheet)}" if len(sheets) > 1 else "")
        first = {column.name: shown(column.cells[0]) for column in own}
        lines.append(f"read_csv({where}) gives {len(rows)} rows, like {quoted(first)}")
        for column in own:
            cells = [None if cell == "" else cell for cell in column.cells]
            if None in cells or few_words(cells) or in_task(cells, task):
                lines.append(f"{quoted(column.name)}: {note_on(cells, task, 'empty')}")
        columns += own
    return "\n".join(lines), columns


def note_on(values: list[Any], task: str, missing: str) -> str:
    """How a column spells its values, and which of the task's words stand in it."""
    filled = [value for value in values if value is not None]
    examples = few_words(values) or in_task(values, task) or filled[:1]
    negative = [it for it in filled[1:] if isinstance(it, float) and it < 0][:1]
    listed = f"{'one of' if few_words(values) else 'such as'} {', '.join(quoted(shown(it)) for it in [*examples, *negative])}"
    return missing if not filled else listed + (f", or {missing}" if len(filled) < len(values) else "")


def few_words(values: list[Any]) -> list[str]:
    texts = [value for value in values if isinstance(value, str)]
    words = list(dict.fromkeys(texts))
    return words if len(words) <= LISTED_VALUES and len(words) < len(texts) and len("".join(words)) < 150 else []


def in_task(values: list[Any], task: str) -> list[str]:
    folded = task.lower()
    words = [it for it in dict.fromkeys(values) if isinstance(it, str) and len(it) > 2 and it.lower() in folded]
    return [it for it in words if re.search(rf"(?<!\w){re.escape(it.lower())}(?!\w)", folded)][:LISTED_VALUES]


def shown(cell: object) -> object:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else float(cell)
    return str(cell)


def quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def describe_text(path: str, start_chars: int) -> str:
    text = read_text(path).rstrip()
    lines = text.split("\n")
    # Whole lines only, since half of a secret would not be recognised.
    start = text if len(text) <= start_chars else text[:start_chars].rpartition("\n")[0]
    if path.lower().endswith(".json"):
        return f"read_json({quoted(path)}) gives:\n{start}" + ("" if start == text else "\n(and more)")
    description = f"read_lines({quoted(path)}) gives {len(lines)} lines, like:\n{start}"
    # A small model cannot count its way to a field.
    fields = start.split("\n")[0].split()
    if len(lines) > 2 and len(fields) > 1 and all(len(line.split()) >= len(fields) - 2 > 0 for line in lines[:20]):
        description += f"\nline.split() gives {{{', '.join(f'{at}: {quoted(it)}' for at, it in enumerate(fields))}}}"
    return description
