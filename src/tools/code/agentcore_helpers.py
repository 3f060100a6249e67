"""What a small model's programs may call. Each helper does a job at which such a model makes slips."""

import codecs
import csv
import hashlib
import io
import json
import os
import re
import shutil
import sys
from typing import Any, Iterable, NoReturn

from agentcore_query import Column, as_saved, columns_of, select, sql_name, stacked
from agentcore_tables import Number, Row, Rows, Table, column_sum, number_in, parse_table

__all__ = [
    "cannot", "list_files", "move", "number_in", "read_csv", "read_json", "read_lines", "read_text", "replace_in", "run_query",
    "use_documents", "write_csv", "write_json", "write_lines", "write_text",
]  # fmt: skip

NOT_WRITABLE = re.compile(r"\.(xlsx?|ods|docx?|pdf)$", re.IGNORECASE)

_documents = ""


def cannot(reason: object) -> NoReturn:
    sys.exit(f"Cannot: {' '.join(str(reason).split())}")


def use_documents(folder: str) -> None:
    """Names the folder where agentcore has put the text of each document, under the hash of its bytes."""
    global _documents
    _documents = folder


def read_text(path: str) -> str:
    with open(path, "rb") as file:
        data = file.read()
    converted = os.path.join(_documents, f"document-{hashlib.sha256(data).hexdigest()}")
    if _documents and os.path.exists(f"{converted}.error"):
        raise ValueError(f"{path} cannot be read: {_read_plain(converted + '.error')}")
    if _documents and os.path.exists(converted):
        return _read_plain(converted)
    return _read_plain(path)


def write_text(path: str, text: object) -> None:
    """A file that is already there keeps its encoding and its line ends."""
    if NOT_WRITABLE.search(path):
        raise ValueError(f"{path} cannot be written. Only text files can, such as CSV")
    encoding, old = _decode(path) if os.path.isfile(path) else ("utf-8", "")
    lines = _as_text(text).replace("\r\n", "\n")
    data = (lines.replace("\n", "\r\n") if "\r\n" in old else lines).encode(encoding)
    with open(_with_folder(path), "wb") as file:
        file.write(data)


def replace_in(path: str, old: str, new: str) -> None:
    text = _read_plain(path)
    if text.count(old) != 1:
        raise ValueError(f"{path} has {old!r} {text.count(old)} times. Give text that is there exactly once")
    write_text(path, text.replace(old, new))


def read_lines(path: str) -> list[str]:
    return [line.removesuffix("\n") for line in io.StringIO(read_text(path))]


def write_lines(path: str, lines: Iterable[object]) -> None:
    items = [lines] if isinstance(lines, str) else lines
    write_text(path, "".join(_as_text(line).rstrip("\n") + "\n" for line in items))


def read_json(path: str) -> Any:
    return json.loads(read_text(path))


def write_json(path: str, value: object) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=2) + "\n")


def read_csv(path: str, header: object = None, sheet: str | None = None) -> list[Row]:
    """Reads a workbook too. `header` is there because models pass it. A table always has one."""
    sheets = sheets_of(path)
    if sheet is not None and sheet not in sheets:
        raise LookupError(f"{path} has no sheet {sheet!r}, only {', '.join(sheets)}")
    table = parse_table(sheets[sheet] if sheet is not None else next(iter(sheets.values())), path)
    return Rows(Row(zip(table.header, row)) for row in table.rows)


def sheets_of(path: str) -> dict[str, str]:
    text = read_text(path)
    if not text.startswith("## Sheet: "):
        return {"": text}
    parts = re.split(r"^## Sheet: (.*)\n", re.sub(r"(?m)^\[(Rows \d+ to|Comment on) .*\]$", "", text), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2]))


def write_csv(path: str, rows: Iterable[Any], header: object = None) -> None:
    """Takes rows that are dicts, or lists with a header, which may be the first of them. A table keeps its form."""
    given = list(rows.items() if isinstance(rows, dict) else rows)
    names = list(header) if isinstance(header, (list, tuple)) else None
    if given and isinstance(given[0], dict):
        names = names or list(given[0])
    elif given and all(isinstance(cell, str) for cell in given[0]) and names in (None, list(given[0])):
        names = list(given.pop(0))
    if not given or not names:
        raise ValueError(f"There is no header or no row to write to {path}")
    cells = [[row[name] for name in names] if isinstance(row, dict) else row for row in given]
    if any(isinstance(row, str) or len(row) != len(names) for row in cells):
        raise ValueError(f"The rows for {path} do not fit its header")

    old = parse_table(read_text(path), path) if os.path.exists(path) else Table("\t" if path.endswith(".tsv") else ",")
    body = [list(row) for row in cells]
    if old.sums:
        kept = dict(zip(old.header, old.sums))
        body.append([column_sum(body, at) if isinstance(kept.get(name), Number) else kept.get(name) for at, name in enumerate(names)])
    written = [[_as_text(cell, old.decimal) for cell in row] for row in body]
    text = io.StringIO()
    csv.writer(text, delimiter=old.delimiter, lineterminator="\n").writerows([*old.above, names, *written, *old.below])
    write_text(path, text.getvalue())


def run_query(sql: str, paths: list[str], save_as: str | None = None) -> None:
    """Prints what a SELECT finds in the files' tables, or saves it."""
    tables = {name: columns for name, _, columns in tables_in(paths)}
    header, rows = select(sql, tables)
    if all(value is None for row in rows for value in row):
        cannot(f"No row fits {sql}")
    if save_as and save_as.endswith(".txt"):
        write_lines(save_as, ("\t".join(map(_as_text, row)) for row in rows if row != (None,)))
    elif save_as:
        known = [column for columns in tables.values() for column in columns]
        write_csv(save_as, zip(*(as_saved(name, list(values), known) for name, values in zip(header, zip(*rows)))), header)
    elif len(rows) == len(header) == 1:
        print(_as_text(rows[0][0]))
    else:
        csv.writer(sys.stdout, lineterminator="\n").writerows([header, *([_as_text(it) for it in row] for row in rows)])


def tables_in(paths: list[str]) -> list[tuple[str, str, list[Column]]]:
    """The name in SQL, the path and the columns of each sheet that has rows."""
    tables: list[tuple[str, str, list[Column]]] = []
    for path in paths:
        sheets = sheets_of(path)
        for sheet in sheets:
            stem = os.path.splitext(os.path.basename(path))[0]
            name = sql_name(sheet if len(sheets) > 1 else stem)
            if any(name.lower() == other.lower() for other, _, _ in tables):
                name = f"{name}_{len(tables) + 1}"
            if columns := columns_of(read_csv(path, sheet=sheet)):
                tables.append((name, path, columns))
    whole = stacked({name: columns for name, _, columns in tables})
    return [*tables, ("all_together", "the rows of all the tables above", whole)] if whole else tables


def list_files(folder: str = ".", subfolders: bool = False) -> list[str]:
    paths = [os.path.normpath(os.path.join(folder, name)) for name in sorted(os.listdir(folder)) if name[0] != "."]
    folders = [path for path in paths if subfolders and os.path.isdir(path) and not os.path.islink(path)]
    return [path for path in paths if os.path.isfile(path)] + [path for it in folders for path in list_files(it, True)]


def move(source: str, target: str) -> None:
    """A target that would cost a file its extension is taken for a folder."""
    if os.path.isdir(target) or os.path.splitext(source)[1] and not os.path.splitext(target)[1]:
        target = os.path.join(target, os.path.basename(source))
    if os.path.normpath(source) == os.path.normpath(target):
        return
    if os.path.lexists(target):
        raise FileExistsError(f"{target} is already there")
    shutil.move(source, _with_folder(target))


def _decode(path: str) -> tuple[str, str]:
    """The encoding and the text. Excel on Windows saves CSV in the code page that is tried last."""
    with open(path, "rb") as file:
        data = file.read()
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if b"\0" in data and not is_wide:
        raise ValueError(f"{path} is not a text file")
    encoding = "utf-16" if is_wide else "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
    try:
        return encoding, data.decode(encoding)
    except UnicodeDecodeError:
        return "cp1252", data.decode("cp1252")


def _read_plain(path: str) -> str:
    return io.StringIO(_decode(path)[1], newline=None).read()


def _with_folder(path: str) -> str:
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    return path


def _as_text(value: object, decimal: str = ".") -> str:
    """Without the noise that sums of floating-point numbers gather."""
    return f"{value:.15g}".replace(".", decimal) if type(value) is float else "" if value is None else str(value)
