"""Prints an outline of each source, as outline.ts defines it. It parses the sources and never runs them."""
from __future__ import annotations

import ast
import json
import os
import warnings
from typing import Any


def dotted_name(node: ast.expr, aliases: dict[str, str]) -> str:
    if isinstance(node, ast.Name):
        return aliases.get(node.id, node.id)
    if isinstance(node, ast.Attribute):
        return dotted_name(node.value, aliases) + "." + node.attr
    return "?"


def outline(source: dict[str, str], own_modules: set[str]) -> dict[str, Any]:
    try:
        tree = ast.parse(source["text"].lstrip("\ufeff"), source["file"])
        # Some faults, such as a return outside a function, show only now.
        compile(tree, source["file"], "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        syntax = {"message": getattr(error, "msg", str(error)), "line": getattr(error, "lineno", None) or 1}
        return {"syntax": syntax, "imports": [], "calls": []}
    except (RecursionError, MemoryError):
        return {"unchecked": "it is nested too deeply", "imports": [], "calls": []}

    imports: list[dict[str, Any]] = []
    calls, aliases = [], {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                imports.append({"name": alias.name, "line": node.lineno})
                aliases[alias.asname or alias.name] = alias.name
        elif isinstance(node, ast.ImportFrom) and node.level == 0 and node.module:
            for alias in node.names:
                imports.append({"name": node.module + "." + alias.name, "line": node.lineno})
                aliases[alias.asname or alias.name] = node.module + "." + alias.name

    for node in ast.walk(tree):
        if not isinstance(node, ast.Call):
            continue
        name = dotted_name(node.func, aliases)
        if name in ("__import__", "importlib.import_module"):
            module = node.args[0].value if node.args and isinstance(node.args[0], ast.Constant) else ""
            imports.append({"name": str(module), "line": node.lineno})
        if any(word.arg == "shell" and getattr(word.value, "value", None) is True for word in node.keywords):
            name += "(shell=True)"
        calls.append({"name": name, "line": node.lineno})

    return {"imports": [each for each in imports if each["name"].split(".")[0] not in own_modules], "calls": calls}


def report(sources_json: str) -> None:
    warnings.simplefilter("ignore")
    sources = json.loads(sources_json)
    own_modules = {"__future__"} | {os.path.normpath(each["file"]).split("/")[0].split(".")[0] for each in sources}
    print(json.dumps([outline(source, own_modules - {""}) for source in sources]))
