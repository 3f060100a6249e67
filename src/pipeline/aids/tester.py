"""Runs one test file of any usual style with the standard library alone. It raises if a test fails."""

import os
import runpy
import sys
import traceback
import unittest


def run_test(path: str, source: str) -> None:
    sys.dont_write_bytecode = True
    sys.path[:0] = [os.path.dirname(os.path.abspath(path)), os.getcwd()]
    sys.argv = [path]
    try:
        defined = runpy.run_path(path, run_name="__main__")
    except SystemExit as stop:
        frames = traceback.extract_tb(stop.__traceback__)
        if any(os.path.realpath(frame.filename) == os.path.realpath(source) for frame in frames):
            raise RuntimeError(f"{source} ended the test before its time") from stop
        if stop.code:
            raise
        return
    for name, value in defined.items():
        if isinstance(value, type) and issubclass(value, unittest.TestCase):
            unittest.defaultTestLoader.loadTestsFromTestCase(value).debug()
        elif name.startswith("test") and callable(value):
            value()
