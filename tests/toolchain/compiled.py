"""Share what tests compile among the pytest-xdist workers of one run."""

import fcntl
import os
import shutil
from contextlib import contextmanager


def run_folder(tmp_path_factory):
    """A temporary folder that every worker of this run sees, and no other run."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@contextmanager
def locked(path):
    """Keep other workers from `path` meanwhile."""
    with path.with_name(f"{path.name}.lock").open("w") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)
        yield


def compiled_once(tmp_path_factory, name, compile_into):
    """A folder that the first worker to ask has filled. Tests must not write to it."""
    folder = run_folder(tmp_path_factory) / name
    done = folder.with_name(f"{name}.done")
    with locked(folder):
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)  # what a failed attempt left
            compile_into(folder)
            done.touch()
    return folder
