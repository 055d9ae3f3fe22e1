"""A small workspace with a twin in C++, for the tests of accepted records."""

import json
from pathlib import Path

from tests.backends.command.project import command_line
from tests.support import json_lines, table_space

RECORD = Path("results/table/accepted.json")
SPACE = Path("search_spaces/table.toml")
HEADER = Path("host/tiling.h")
CPP = """#pragma once
#define LANES 8
constexpr int CHOICE = 0;
inline int pick(int n) { return n > CHOICE ? n * LANES : log("too small"); }
"""


def lay_out(costs=(100, 50, 70), twin="../host/tiling.h"):
    """Beside the `table` fixture. Its replay table has the costs as times."""
    HEADER.parent.mkdir()
    HEADER.write_text(CPP)
    replay(*costs)
    twins = f'twins = [{{ file = "{twin}" }}]'
    table_space(list(costs), top='replay = "../times.csv"', tables=twins)


def replay(*times):
    rows = "".join(f"{choice},{time}\n" for choice, time in enumerate(times))
    Path("times.csv").write_text(f"CHOICE,time_us\n{rows}")


def tuned(*flags, backend="replay", space="table"):
    arguments = "tune", space, "--backend", backend, "--workers", 0, "--json", *flags
    return json.loads(command_line(*arguments).stdout)


def checked(*names, status=0):
    [fields] = json_lines(command_line("check", *names, "--json", status=status).stdout)
    assert fields["passed"] == (status == 0)
    return fields


def record():
    return json.loads(RECORD.read_text())
