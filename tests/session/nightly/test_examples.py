import os
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from tests.backends.command.project import needs
from tests.git import commit, git
from tests.support import ROOT
from tests.toolchain import stand_ins
from tests.toolchain.kernel import npu_space

WORKFLOW = ROOT / "docs/examples/nightly.yml"
BIN = Path(sys.executable).parent


@pytest.fixture
def cann(folder, tmp_path_factory, monkeypatch):
    """Only its set_env.sh puts the tools on PATH."""
    home = tmp_path_factory.mktemp("cann")
    (home / "set_env.sh").write_text(f'export PATH="{stand_ins.FOLDER}:$PATH"\n')
    monkeypatch.setenv("ASCEND_HOME_PATH", str(home))


def workspace_with(values):
    """Its space does not ask for the NPU itself."""
    text = npu_space(values=values).read_text().replace('backend = "npu"', 'backend = "replay"')
    Path("scale.toml").unlink()
    Path("search_spaces").mkdir(exist_ok=True)
    Path("search_spaces/a.toml").write_text(text.replace('"repo', '"../repo'))
    commit()


@needs("actionlint")
def test_the_workflow_passes_actionlint():
    done = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_cron_line_is_silent_unless_something_is_wrong(cann):
    def mail():
        line = (ROOT / "docs/examples/crontab").read_text().splitlines()[-1].split(" ", 5)[-1]
        variables = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        return subprocess.run(
            line, shell=True, env=variables, capture_output=True, text=True
        ).stdout

    workspace_with((1, 3))
    assert "my-tuning" in mail()
    git("clone", "--quiet", ".", "my-tuning")
    assert mail() == ""
    assert list(Path("my-tuning/results/nightly").glob("*/report.html"))


@needs("jq")
def test_the_workflow_stages_the_patches(cann, folder):
    workspace_with((1, 2))
    outside = str(folder.parent)
    variables = {"HOME": outside, "RUNNER_TEMP": outside, "GITHUB_STEP_SUMMARY": "../shown"}
    variables["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    steps = re.findall(r"run: \|?((?:.+\n|\n)(?: {10}.*\n)*)", WORKFLOW.read_text())
    assert "git push" in steps.pop()
    for step in steps:
        script = ["bash", "-eo", "pipefail", "-c", dedent(step)]
        subprocess.run(script, env=os.environ | variables, check=True)
    assert git("diff", "--cached", "--name-only").split() == [
        "repo/tile.h",
        "results/a/accepted.json",
    ]
    assert "`a.patch`" in Path("../shown").read_text()
