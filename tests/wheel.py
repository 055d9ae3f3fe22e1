"""The wheel, built from the checkout and unpacked as an installer would."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support import ROOT


def unpacked_wheel():
    """Into `site`, in the working folder."""
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", Path.cwd()]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(Path().glob("tiling_tuner-*.whl"))) as wheel:
        wheel.extractall("site")
    return Path("site").absolute()


def from_wheel(site, *arguments, cwd="."):
    environment = os.environ | {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-m", "tuner", *arguments]
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout
