"""Writes the new texts that a small model gave for whole files, unless they look like parts of them."""

import difflib
import re
import sys

from agentcore_helpers import read_text, write_text

DEFINITION = re.compile(r"^\s*(?:def|class|function) \w+", re.MULTILINE)
# Such a model copies well, but drops lines when it sorts or converts many. That is work for a program.
MOST_CHANGED_LINES = 10


def rewrite(texts: dict[str, str]) -> None:
    for path, new in texts.items():
        old = read_text(path)
        if fault := fault_of(old, new):
            sys.exit(f"Its text for {path} {fault}")
        if new.strip() != old.strip():
            write_text(path, new)


def fault_of(old: str, new: str) -> str | None:
    before, after = ([line for line in text.splitlines() if line.strip()] for text in (old, new))
    gone = [line[2:] for line in difflib.ndiff(before, after) if line.startswith("- ")]
    defined = DEFINITION.findall(old)
    # A fix may well shorten a function.
    is_part = 2 * len(after) < len(before) if defined else len(after) < len(before)
    lost = [name for name in defined if name.strip() not in new] or (gone if is_part else [])
    if lost:
        return f"leaves out {lost[0].strip()!r}. Give the whole file"
    return "changes too many lines" if not defined and len(gone) > MOST_CHANGED_LINES else None
