"""Ctrl-C before the command has begun, and the names that the package loads only on use."""

import subprocess
import sys

import pytest

from tests.support import python

INTERRUPT_AT_IMPORT = """
import os, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
class Interrupt:
    def find_spec(self, name, *_):
        if name == module:
            sys.meta_path.remove(self)
            os.kill(os.getpid(), signal.SIGINT)
module = sys.argv.pop(1)
sys.meta_path.insert(0, Interrupt())
from tuner.__main__ import main
sys.exit(main())
"""


@pytest.mark.parametrize("module", ["argparse", "tuner.records", "tuner.cli.tune", "numpy"])
def test_ctrl_c_during_any_import_gets_one_line(workspace, module):
    command = [sys.executable, "-c", INTERRUPT_AT_IMPORT, module, "tune"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 130
    assert done.stderr.startswith("tuner: interrupted") and done.stderr.count("\n") == 1


def test_the_entry_point_imports_nothing_before_it_can_be_interrupted():
    program = (
        "import sys; old = {*sys.modules}; import tuner.__main__; print(*{*sys.modules} - old)"
    )
    assert sorted(python(program).split()) == ["tuner", "tuner.__main__", "tuner.plan"]


def test_plan_stays_the_function_when_the_package_of_that_name_is_imported():
    program = "import tuner.plan.python, tuner; print(callable(tuner.plan))"
    assert python(program) == "True\n"
