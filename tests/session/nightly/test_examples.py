import os
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from tests.backends.command.project import needs
from tests.git import commit, git
from tests.session.nightly.nights import recorded
from tests.support import ROOT

WORKFLOW = ROOT / "docs/examples/nightly.yml"
BIN = Path(sys.executable).parent


@needs("actionlint")
def test_the_workflow_passes_actionlint():
    done = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_cron_line_is_silent_unless_something_is_wrong(folder):
    def mail():
        line = (ROOT / "docs/examples/crontab").read_text().splitlines()[-1].split(" ", 5)[-1]
        variables = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        return subprocess.run(
            line, shell=True, env=variables, capture_output=True, text=True
        ).stdout

    recorded("a", [10, 20])
    commit()
    assert "my-tuning" in mail()
    git("clone", "--quiet", ".", "my-tuning")
    assert mail() == ""
    assert list(Path("my-tuning/results/nightly").glob("*/report.html"))


@needs("jq")
def test_the_workflow_stages_the_patches(folder):
    recorded("a", [10, 5])
    commit()
    outside = str(folder.parent)
    variables = {"HOME": outside, "RUNNER_TEMP": outside, "GITHUB_STEP_SUMMARY": "../shown"}
    variables["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    steps = re.findall(r"run: \|?((?:.+\n|\n)(?: {10}.*\n)*)", WORKFLOW.read_text())
    assert "git push" in steps.pop()
    for step in steps:
        script = ["bash", "-eo", "pipefail", "-c", dedent(step)]
        subprocess.run(script, env=os.environ | variables, check=True)
    assert git("diff", "--cached", "--name-only").split() == ["a.py", "results/a/accepted.json"]
    assert "`a.patch`" in Path("../shown").read_text()
