"""Finds the table in a CSV file as people save it, and reads its numbers."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Iterable, NoReturn

MONEY = r"(?:[A-Z]{0,2}[$€£¥₹]|USD|EUR|GBP|CHF)"
AMOUNT = re.compile(rf"([-+(]?)\s?{MONEY}?\s?(-?)(\d[\d.,' ]*?|[.,]\d+)([eE][-+]\d+)?\s?(?:{MONEY}|%)?([-)]?)")
DIGITS = {
    ".": re.compile(r"(0|[1-9]\d{0,2}([,' ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3}|[1-9]\d{0,14}|)(\.\d+)?"),
    ",": re.compile(r"(0|[1-9]\d{0,2}([.' ]\d{3})+|[1-9]\d{0,14}|)(,\d+)?"),
}
# Only together with the arithmetic does a label mark a row as the sum of the others.
SUM_LABEL = re.compile(r"total|sum|som|gesamt|razem|итого|合[計计]", re.IGNORECASE)

csv.field_size_limit(2**30)


class Number(float):
    """A cell that counts and sorts as a number, and is written back as it was read."""

    text: str

    def __new__(cls, value: float, text: str = "") -> "Number":
        number = super().__new__(cls, value)
        number.text = text
        return number

    def __str__(self) -> str:
        return self.text

    def __getattr__(self, name: str) -> Any:
        # Models often clean a cell as text before they convert it.
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.text, name)

    def __eq__(self, other: object) -> bool:
        return other == self.text if isinstance(other, str) else super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = float.__hash__


class NoNumber(str):
    """A cell among numbers that cannot be counted with. It says why when a program tries."""

    why = ""

    def __float__(self) -> NoReturn:
        raise ValueError(self.why)

    def __add__(self, other: Any) -> Any:
        return str(self) + other if isinstance(other, str) else float(self)

    def __radd__(self, other: Any) -> Any:
        return other + str(self) if isinstance(other, str) else float(self)

    def __mul__(self, _other: Any) -> Any:
        return float(self)

    __rmul__ = __mul__


class Row(dict[str, Any]):
    def __missing__(self, name: object) -> Any:
        for column, cell in self.items():
            if _folded(column) == _folded(name):
                return cell
        raise LookupError(f"The table has no column {name!r}, only {', '.join(map(str, self))}")

    def get(self, name: str, _default: Any = None) -> Any:
        """A default would hide that the column is not there."""
        return self[name]


class Rows(list[Row]):
    def __getitem__(self, at: Any) -> Any:
        """Models ask for a column as pandas would give it."""
        return [row[at] for row in self] if isinstance(at, str) else super().__getitem__(at)


@dataclass
class Table:
    delimiter: str = ","
    decimal: str = "."
    header: list[str] = field(default_factory=list)
    rows: list[list[Any]] = field(default_factory=list)
    # What surrounds the data: titles above it, and a row of sums and notes below.
    above: list[list[str]] = field(default_factory=list)
    sums: list[Any] = field(default_factory=list)
    below: list[list[str]] = field(default_factory=list)


def parse_table(text: str, path: str) -> Table:
    declared = re.match(r"sep=(.)\n", text)
    table = Table(declared[1] if declared else _delimiter(text))
    lines = _split(text, table.delimiter)
    start = _header_line(lines)
    if start is None:
        return table
    end = _end_of_data(lines, start)
    table.above, table.below = lines[:start], lines[end:]
    names = [name.strip() for name in lines[start]]
    body = []
    for number, line in enumerate(lines[start + 1 : end], start + 2):
        cells = [cell.strip() for cell in line]
        if any(cells[len(names) :]):
            raise ValueError(f"Row {number} of {path} has more cells than its header")
        if any(cells) and cells != names:
            body.append((line + [""] * len(names))[: len(names)])
    used = [at for at, name in enumerate(names) if name or any(row[at].strip() for row in body)]
    table.header = [f"{names[at]} {at + 1}" if names[at] in names[:at] else names[at] for at in used]

    columns = [[row[at].strip() for row in body] for at in used]
    usual = _decimal_mark(cell for column in columns for cell in column) or (None if table.delimiter == ";" else ".")
    table.decimal = usual or "."
    typed = [_typed(name, cells, _decimal_mark(cells) or usual) for name, cells in zip(table.header, columns)]
    table.rows = [list(row) for row in zip(*typed)]
    if _ends_in_sums(table.rows):
        table.sums = table.rows.pop()
    return table


def _split(text: str, delimiter: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))


def _filled(line: list[str]) -> int:
    return sum(1 for cell in line if cell.strip())


def _delimiter(text: str) -> str:
    """The one that gives the most lines the same number of cells. A comma loses a tie, since numbers have commas too."""
    sample = text[:20_000]
    if all(AMOUNT.fullmatch(line) for line in sample.split("\n")[1:-1] if line) and "," not in sample.split("\n")[0]:
        return "\t" if "\t" in sample else ";" if ";" in sample or "," in sample else ","

    def evenness(delimiter: str) -> int:
        return max(Counter(len(line) for line in _split(sample, delimiter) if len(line) > 1).values(), default=0)

    best = max("\t;|,", key=evenness)
    return best if evenness(best) * 2 > sum(1 for line in _split(sample, best) if line) or evenness(",") else ","


def _header_line(lines: list[list[str]]) -> int | None:
    """Titles and notes above the header have fewer cells than the table, and are single or set apart from it."""
    widths = Counter(_filled(line) for line in lines if _filled(line) > 1)
    width = max(widths, key=lambda cells: (widths[cells], cells), default=1)
    for at, line in enumerate(lines):
        following = lines[at + 1] if at + 1 < len(lines) else []
        is_named = _filled(following) >= width and not any(AMOUNT.fullmatch(cell.strip()) for cell in following)
        is_title = _filled(line) < width and (_filled(line) == 1 and line[0] or _filled(following) < width or is_named)
        if _filled(line) and not is_title and not (line[0].startswith("# ") and len(line) < width):
            return at
    return None


def _end_of_data(lines: list[list[str]], header: int) -> int:
    """Notes at the end are single cells, after an empty row or in a line that has no delimiter."""
    end = len(lines)
    while _filled(lines[header]) > 1 and end > header + 1 and _filled(lines[end - 1]) <= 1:
        end -= 1
    while end < len(lines) and _filled(lines[end]) and len(lines[end]) > 1:
        end += 1
    return end


def _value(cell: str, mark: str) -> float | None:
    match = AMOUNT.fullmatch(unicodedata.normalize("NFKC", cell).replace("−", "-").replace("’", "'"))
    if not match or not DIGITS[mark].fullmatch(match[3]) or (match[1] == "(") != (match[5] == ")"):
        return None
    value = float(re.sub(rf"[^\d{mark}]", "", match[3]).replace(",", ".") + (match[4] or ""))
    return -value if "-" in match[1] + match[2] + match[5] or match[1] == "(" else value


def _decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that the cells prove, if they prove only one."""
    readings = ([mark for mark in ".," if _value(cell, mark) is not None] for cell in cells if "." in cell or "," in cell)
    proven = {marks[0] for marks in readings if len(marks) == 1}
    return proven.pop() if len(proven) == 1 else None


def _typed(name: str, cells: list[str], mark: str | None) -> list[Any]:
    """With no `mark`, a cell such as 1,200 has two readings, and neither is guessed."""
    readings = [_readings(cell, mark) for cell in cells]
    is_numeric = 2 * sum(map(bool, readings)) >= sum(map(bool, cells))

    def typed(cell: str, values: set[float]) -> Any:
        if len(values) == 1:
            return Number(values.pop(), cell)
        if not values and not is_numeric:
            return cell
        other = NoNumber(cell)
        problem = "and nothing shows whether its mark is for decimals or for thousands" if values else "which is no number"
        other.why = f"The column {name!r} has {cell!r}, {problem}"
        return other

    return [typed(cell, values) for cell, values in zip(cells, readings)]


def _readings(cell: str, mark: str | None) -> set[float]:
    value = _value(cell, mark) if mark else None
    return {value} if value is not None else {it for either in ".," if (it := _value(cell, either)) is not None}


def number_in(text: object) -> float:
    """The one number in a text, such as "took=120ms" or "4,50 €"."""
    if isinstance(text, (int, float)):
        return float(text)
    found = re.findall(r"(?:(?<!\w)-)?\d+(?:[.,]\d+)*", str(text))
    values = _readings(found[0], ".") if len(found) == 1 else set()
    if len(values) != 1:
        raise ValueError(f"{text!r} does not hold exactly one number")
    return values.pop()


def column_sum(rows: list[list[Any]], column: int) -> float:
    return math.fsum(row[column] for row in rows if isinstance(row[column], (int, float)))


def _ends_in_sums(rows: list[list[Any]]) -> bool:
    if len(rows) < 3:
        return False
    *data, last = rows
    adds_up = any(isinstance(cell, Number) and cell and abs(cell - column_sum(data, at)) < 0.006 for at, cell in enumerate(last))
    is_unlabelled = last[0] == "" and all(row[0] != "" for row in data)
    return adds_up and (is_unlabelled or any(isinstance(cell, str) and SUM_LABEL.search(cell) for cell in last))


def _folded(name: object) -> str:
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", str(name))).casefold()
