"""Runs a script, and any tests that it defines, with the standard library alone. A failure is told in one line."""

import inspect
import os
import runpy
import sys
import traceback
import unittest


def run_script(path: str) -> None:
    sys.dont_write_bytecode = True
    sys.path[:0] = [os.path.dirname(os.path.abspath(path)), os.getcwd()]
    sys.argv = [path]
    try:
        run_tests(runpy.run_path(path, run_name="__main__"))
    except SystemExit as stop:
        others = [frame for frame in own_frames(stop) if not os.path.samefile(frame.filename, path)]
        if others:
            sys.exit(f"{os.path.relpath(others[-1].filename)} ended {path} before its time")
        if stop.code:
            raise
    except Exception as error:
        places = [f"{os.path.relpath(frame.filename)}:{frame.lineno}: {frame.line}" for frame in own_frames(error)]
        sys.exit(" ".join(f"{type(error).__name__}: {error} at {', in '.join(places[-2:])}".split()))


def run_tests(defined: dict[str, object]) -> None:
    for name, value in defined.items():
        if isinstance(value, type) and issubclass(value, unittest.TestCase):
            unittest.defaultTestLoader.loadTestsFromTestCase(value).debug()
        elif name.startswith("test") and inspect.isfunction(value) and not inspect.signature(value).parameters:
            value()


def own_frames(error: BaseException) -> list[traceback.FrameSummary]:
    frames = traceback.extract_tb(error.__traceback__)
    return [it for it in frames if os.path.isfile(it.filename) and not os.path.relpath(it.filename).startswith("..")]
