"""A small user's tree, with a space whose commands print made-up times."""

import io
import json
import os
import re
import shutil
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import pytest
import tomlkit

from tuner.backends.protocol import BuildRequest, Host
from tuner.backends.registry import create_backend
from tuner.cli.main import main
from tuner.records import Failure
from tuner.space.load import load_space

HEADER = "#define TILE 1\nint tile() { return TILE; }\n"
READ_TILE = "sed -n 's/^#define TILE //p' tile.h"
BUILD = f"{READ_TILE} > built"
FASTER = "echo time_us=$((6000 / $(cat built)))"  # the larger the tile
_PROGRESS = re.compile(r".*best so far.*\n")


def needs(*programs):
    missing = [each for each in programs if not shutil.which(each)]
    return pytest.mark.skipif(bool(missing), reason=f"{', '.join(missing)} is not installed")


def write(files, top="tree"):
    for name, text in files.items():
        Path(top, name).parent.mkdir(parents=True, exist_ok=True)
        Path(top, name).write_text(text)


def space(values=(1, 2), constant=(), top=(), **command):
    """Write `tile.toml`, and `tree/tile.h` unless the test has laid out its own tree."""
    if not Path("tree").exists():
        write({"tile.h": HEADER})
    tile = {"file": "tree/tile.h", "values": list(values), **dict(constant)}
    command = {"source": "tree", "build": BUILD, "run": FASTER} | command
    document = {"constants": {"TILE": tile}} | dict(top)
    document["command"] = {key: value for key, value in command.items() if value is not None}
    Path("tile.toml").write_text(tomlkit.dumps(document))
    return Path("tile.toml")


def noting(text):
    """A command that adds a line to the notes, which lie outside every copy."""
    return f'echo "{text}" >> "{Path("notes").absolute()}"'


def notes():
    return Path("notes").read_text().splitlines()


def command_line(*arguments, status=0):
    """In this process, which spares each test the seconds that the imports take."""
    out, err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        assert main([*map(str, arguments)]) == status, err.getvalue()
    out.seek(0)
    return SimpleNamespace(stdout=out.read(), stderr=_PROGRESS.sub("", err.getvalue()))


def tuned(*flags, status=0):
    """The verdict's JSON, with the warnings."""
    done = command_line("tune", "tile.toml", "--workers", 0, "--json", *flags, status=status)
    return SimpleNamespace(**json.loads(done.stdout), stderr=done.stderr)


def samples(verdict, stage):
    lines = map(json.loads, Path(verdict.run, "samples.jsonl").read_text().splitlines())
    return [each for each in lines if each["stage"] == stage]


@contextmanager
def settled(file):
    backend = create_backend(load_space(file), None)
    with TemporaryDirectory() as folder:
        backend.pack(Path(folder).resolve())
        backend.set_up(Host(Path(folder).resolve(), os.environ))
        yield backend


def checks(file, *values):
    """What each value prints as its check, when they are built in turn in one copy."""
    return [each.check for each in timings(file, *(BuildRequest((value,)) for value in values))]


def timings(file, *requests):
    with settled(file) as backend:
        return [_timing(backend, request) for request in requests]


def _timing(backend, order):
    build = backend.build(order)
    assert not isinstance(build, Failure), build.output
    timing = backend.measure(build, order, 0, "0")
    assert not isinstance(timing, Failure), timing.output
    backend.discard(build)
    return timing


def state(*folders):
    """Every entry's bytes or link, mode and time."""
    entries = (each for folder in map(Path, folders) for each in (folder, *folder.rglob("*")))
    return {
        each: (_content(each), each.lstat().st_mode, each.lstat().st_mtime_ns) for each in entries
    }


def _content(entry):
    return entry.readlink() if entry.is_symlink() else entry.is_file() and entry.read_bytes()
