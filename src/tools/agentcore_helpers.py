"""What a tiny model's programs may call. Each helper does a job at which such a model makes slips."""

import csv
import os
import re
import shutil
from typing import IO, Any, Iterable

NUMBER = re.compile(r"-?[$€£]?(0|[1-9]\d{0,2}(,\d{3})+|[1-9]\d{0,14})(\.\d+)?")


class Number(float):
    """A cell that counts and sorts as a number, and is written back as it was read."""

    text: str

    def __new__(cls, text: str) -> "Number":
        number = super().__new__(cls, re.sub("[$€£,]", "", text))
        number.text = text
        return number

    def __str__(self) -> str:
        return self.text

    def __eq__(self, other: object) -> bool:
        return other == self.text if isinstance(other, str) else super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = float.__hash__


class Row(dict[str, Any]):
    def __missing__(self, name: object) -> Any:
        raise LookupError(f"The table has no column {name!r}, only {', '.join(map(str, self))}")


def read_csv(path: str, header: object = None) -> list[Row]:
    """`header` is there because models pass it. The first line always is one."""
    delimiter = _delimiter(path)

    def typed(cell: Any) -> Any:
        # Where semicolons part the cells, 1,200 is more likely 1.2 than 1200.
        return Number(cell) if NUMBER.fullmatch(str(cell)) and not (delimiter == ";" and "," in cell) else cell

    with _open(path) as file:
        return [Row(zip(row, map(typed, row.values()))) for row in csv.DictReader(file, delimiter=delimiter)]


def write_csv(path: str, rows: Iterable[Any], header: object = None) -> None:
    """Takes rows that are dicts, or lists with a header, which may be the first of them."""
    table = list(rows.items() if isinstance(rows, dict) else rows)
    names = list(header) if isinstance(header, (list, tuple)) else None
    if table and isinstance(table[0], dict):
        names = names or list(table[0])
    elif table and all(isinstance(cell, str) for cell in table[0]) and names in (None, list(table[0])):
        names = list(table.pop(0))
    if not table or not names:
        raise ValueError(f"There is no header or no row to write to {path}")
    cells = [[row[name] for name in names] if isinstance(row, dict) else row for row in table]
    if any(isinstance(row, str) or len(row) != len(names) for row in cells):
        raise ValueError(f"The rows for {path} do not fit its header")
    delimiter = _delimiter(path) if os.path.exists(path) else "\t" if path.endswith(".tsv") else ","
    with _open(_with_folder(path), "w") as file:
        csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows([names, *(map(_as_text, row) for row in cells)])


def read_lines(path: str) -> list[str]:
    with _open(path) as file:
        return [line.rstrip("\r\n") for line in file]


def write_lines(path: str, lines: Iterable[object]) -> None:
    text = "".join(_as_text(line).rstrip("\n") + "\n" for line in ([lines] if isinstance(lines, str) else lines))
    with _open(_with_folder(path), "w") as file:
        file.write(text)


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


def _open(path: str, mode: str = "r") -> IO[str]:
    """Bytes that are not UTF-8 pass through unchanged."""
    return open(path, mode, newline="", encoding="utf-8-sig" if mode == "r" else "utf-8", errors="surrogateescape")


def _delimiter(path: str) -> str:
    with _open(path) as file:
        return max(",;\t", key=file.readline().count)


def _with_folder(path: str) -> str:
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    return path


def _as_text(value: object) -> str:
    """Without the noise that sums of floating-point numbers gather."""
    return f"{value:.15g}" if type(value) is float else "" if value is None else str(value)
