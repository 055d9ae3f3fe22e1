"""Start the command by a fork, from a process that has done its imports, which take seconds."""

import atexit
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.drawing import draw_nothing, is_drawing
from tuner.__main__ import main

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.preloaded"])


def run_forked(command, stdin):
    with TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("in", "out", "err")]
        files[0].write_text(stdin or "", encoding="utf-8")
        arguments = command, dict(os.environ), files, is_drawing()
        process = _CONTEXT.Process(target=_run, args=arguments)
        process.start()
        process.join()
        printed = (file.read_text(encoding="utf-8") for file in files[1:])
        return subprocess.CompletedProcess(command, process.exitcode, *printed)


def _run(command, environment, files, draws):
    if not draws:
        draw_nothing(setattr)
    os.environ.clear()
    os.environ.update(environment)
    for number, file in enumerate(files):
        os.dup2(os.open(file, os.O_RDWR | os.O_CREAT), number)
    sys.argv, sys.stdin = command, open(0, encoding="utf-8")  # noqa: SIM115
    try:
        sys.exit(main())
    finally:
        atexit._run_exitfuncs()  # a fork would skip them
