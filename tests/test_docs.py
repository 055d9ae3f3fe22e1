import os
import re
import subprocess
import sys
from pathlib import Path

import tuner
from tests.support import ROOT, cli, python, tune


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert found
    return found


def test_the_readme_shows_what_a_first_run_prints(workspace):
    def without_run(text):
        return re.sub(r"\d{8}-\d{6}-\w+", "", text)

    [shown] = blocks("README.md", "text")
    assert without_run(shown) in without_run(cli("tune", "sdot", "--workers=0").stdout)


def test_an_op_can_be_added_as_the_manual_says(workspace):
    Path("ops/scale").mkdir()
    files = ["ops/scale/tiling.py", "ops/scale/kernel.py", "search_spaces/scale.toml"]
    texts = blocks("docs/ops.md", "python") + blocks("docs/ops.md", "toml")
    for file, text in zip(files, texts, strict=True):
        Path(file).write_text(text)
    done = cli("tune", "scale", "--apply", "--workers=0")
    assert "scale: improved" in done.stdout
    assert "unsafe: n=4000000: a tile overflows the UB" in done.stdout
    assert "TILE_BLOCKS = 128\n" in Path(files[0]).read_text()


def test_the_example_space(workspace):
    [text] = blocks("docs/spaces.md", "toml")
    Path("search_spaces/example.toml").write_text(text)
    assert tune("example").trials == 11


def run_examples(page):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = "".join(blocks(page, "sh"))
    done = subprocess.run(
        ["sh", "-ec", script], env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def test_the_example_replay(folder):
    out = run_examples("docs/replay.md").stdout
    assert out.count("tile: improved (replayed)") == out.count("64 -> 128") == 2


def test_the_example_commands(workspace):
    done = run_examples("docs/commands.md")
    assert done.stdout.count("UNSAFE") == 1
    assert "SIMD_SIMT_DCACHE_SIZE 32768 -> 65536" in done.stdout


def test_the_example_calibration(workspace):
    out = run_examples("docs/calibration.md").stdout
    assert "wrote calibrations/ascend910b4.json" in out
    assert "calibrations/ascend910b4.json, from timings on" in out


def test_the_example_night(workspace):
    out = run_examples("docs/nightly.md").stdout
    assert "sdot: ok" in out and "bincount: no accepted record" in out


def test_the_example_script(folder):
    [script] = blocks("docs/python.md", "python")
    out = python(script)
    assert " modelled " in out and "overflows the UB" in out
    assert "MIN_ELEM_PER_CORE = 1024\n" in Path("my-tuning/ops/apply_ftrl/tiling.py").read_text()


def test_every_public_name_is_documented():
    page = (ROOT / "docs/python.md").read_text()
    assert not [name for name in tuner.__all__ if f"`{name}" not in page]


def test_every_link_leads_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [p.parent / to for p in pages for to in re.findall(r"\]\(([^#)]+)", p.read_text())]
    assert links
    assert not [link for link in links if not link.exists()]
