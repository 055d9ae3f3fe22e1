"""Each page's blocks are followed in order, in a new workspace, as a reader would follow them.

A block with `title="path"` is added to that file. Other `sh` and `python` blocks are run. Any
other block shows output, which the last block that ran must have printed.
"""

import ast
import glob
import io
import re
import shlex
import shutil
import tomllib
from contextlib import redirect_stdout
from pathlib import Path

import pytest

import tuner
from tests.manual import BENCHMARKS, PAGES, anchors, blocks, inline, links, shell
from tests.support import ROOT, add_lerp_clamp, cli, coarsen_the_largest_space
from tuner.cli.main import main
from tuner.space.schema import SpaceFile, StrictTable

TUTORIAL = "docs/how-to/add-an-op.md"
# By page, and by how the block starts.
NOT_FOLLOWED = {
    ("README.md", "make run"): "it edits the checkout; test_end_to_end.py runs its command",
    ("README.md", "make install"): "the tutorial runs it",
    ("README.md", "lerp_clamp: improved"): "it is the tutorial's output",
    ("README.md", "-constexpr"): "it is the tutorial's output",
    ("docs/how-to/report.md", "    [rule]"): "tests/rules/test_expressions.py pastes such lines",
    ("docs/how-to/rules.md", "[rule]"): "it is a part of Sdot's space",
    ("README.md", "pip install"): "it needs a network; test_end_to_end.py runs a built wheel",
    ("README.md", "tuner discover"): "it needs a library",
    ("docs/how-to/write-back.md", "-constexpr"): "it is a part of a patch, for illustration",
    ("docs/reference/source-edits.md", "constexpr"): "tests/source/rules/ compiles such rules",
    ("docs/concepts.md", "flowchart"): "it is a diagram",
    ("docs/method/cost-model.md", "time    ="): "it is a formula",
    ("docs/cpp.md", ""): "its times are real; test_cpp_example.py follows the page",
    ("docs/how-to/library.md", "tuner discover ~"): "it needs a library",
    ("docs/how-to/library.md", "[rule]"): "it is a part of a space; see test_expressions.py",
    ("docs/how-to/npu.md", "plan="): "a launcher prints it; see test_launchers.py",
    ("docs/reference/operators.md", 'op = "${MY_LIBRARY}'): "test_shared.py has such a library",
    ("docs/how-to/npu.md", "export PYTHONPATH"): "it needs an NPU",
    ("docs/how-to/npu.md", 'op = "${MY_LIBRARY}'): "test_ttk.py has such a library",
    ("docs/how-to/npu.md", "export OPS_NN"): "it needs an NPU",
    ("docs/how-to/npu.md", "tuner doctor apply_ftrl --address"): "it needs a cluster with NPUs",
}
# What a page's prose says of its examples.
PRINTS = {
    "docs/reference/commands.md": ["UNSAFE"],
    "docs/how-to/calibrate.md": ["calibrations/ascend910b4.json, from timings on"],
    "docs/how-to/nightly.md": ["sdot: ok", "bincount: no accepted record"],
    TUTORIAL: ["14 of 98 trials failed", "CORE=2048 TILE_BYTES=24576 BUFFER_NUM=2 gains"],
    "docs/how-to/port-an-op.md": [
        "unsafe: n=4000000: a tile overflows the UB",
        "TILE_BLOCKS 8 -> 128",
    ],
    "docs/python.md": ["improved modelled", "overflows the UB", "n=1 on ascend910b4"],
    "docs/reference/spaces.md": ["11 trials"],
    "docs/how-to/write-back.md": ["DEFAULT_CUBE_NUM is 8"],
}


def followed(page):
    starts = tuple(start for where, start in NOT_FOLLOWED if where == page)
    return [block for block in blocks(page) if not block.text.startswith(starts)]


def run_shell(script):
    """Plain `tuner` lines start by a fork, which spares seconds of imports. The rest go to sh."""
    printed = ""
    for n, piece in enumerate(re.split(r"(?m)^tuner ([^|&;<>$`\\\n]*)\n", script)):
        if n % 2:
            words = shlex.split(piece, comments=True)
            done = cli(*(each for word in words for each in glob.glob(word) or [word]))  # noqa: PTH207
        else:
            done = shell(piece)
            assert done.returncode == 0, done.stderr
        printed += done.stdout
    return printed


@pytest.mark.parametrize("page", [page for page in PAGES if followed(page)])
def test_the_examples_of(page, workspace):
    if any("sdot" in block.text for block in followed(page)):  # with its rule, and all its chips
        for file in ("search_spaces/sdot.toml", "ops/sdot/kernel.py"):
            shutil.copy(ROOT / file, file)
    if page == TUTORIAL:  # pages that tune every space are spared the time of this one
        add_lerp_clamp(every_chip=True)
    coarsen_the_largest_space()
    printed, names = [""], {}
    for block in followed(page):
        if block.file:
            Path(block.file).parent.mkdir(parents=True, exist_ok=True)
            with Path(block.file).open("a") as file:
                file.write(block.text)
            {"python": ast.parse, "toml": tomllib.loads}.get(block.language, str)(block.text)
        elif block.language == "sh":
            printed.append(run_shell(block.text))
        elif block.language == "python":
            with redirect_stdout(io.StringIO()) as out:
                exec(block.text, names)
            printed.append(out.getvalue())
        else:
            assert block.text in printed[-1]
    for text in PRINTS.get(page, []):
        assert text in "".join(printed)


def test_every_excuse_is_still_needed():
    for page, start in NOT_FOLLOWED:
        assert any(block.text.startswith(start) for block in blocks(page)), (page, start)


def test_the_readme_opens_with_what_the_tutorial_runs_and_prints():
    commands, *printed = blocks("README.md")[:3]
    tutorial = [block.text for block in followed(TUTORIAL)]
    assert {*commands.text.splitlines(keepends=True)[1:], *(b.text for b in printed)} <= {
        *tutorial
    }


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_to_a_file_and_a_heading(page):
    assert len(set(anchors(page))) == len(anchors(page))
    for link in links(page):
        file, _, anchor = link.partition("#")
        target = ((ROOT / page).parent / file).resolve() if file else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_leads_to_every_page():
    assert not set(PAGES[1:]) - {link.partition("#")[0] for link in links("README.md")}


def test_every_public_name_is_documented():
    page = (ROOT / "docs/python.md").read_text()
    assert not [name for name in tuner.__all__ if f"`{name}" not in page]


def test_one_table_has_every_key_of_a_space():
    page = (ROOT / "docs/reference/spaces.md").read_text()
    table = page.partition("\n## Keys\n")[2].partition("\n## ")[0]
    listed = set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^\| (.*?) \|", table))))
    models = [
        model for model in StrictTable.__subclasses__() if model.__module__ == SpaceFile.__module__
    ]
    keys = {field.alias or name for model in models for name, field in model.model_fields.items()}
    assert "run" in keys and not keys - listed


def help_of(capsys, *command):
    with pytest.raises(SystemExit):
        main([*command, "--help"])
    return capsys.readouterr().out


def test_every_command_is_listed_and_every_flag_that_is_named_exists(capsys):
    commands = re.findall(r"(?m)^    (\w+)", help_of(capsys))
    table = (ROOT / "docs/reference/commands.md").read_text()
    listed = re.findall(r"(?m)^\| `([a-z]+) [A-Z\[]", table)
    assert sorted(listed) == sorted(commands)

    flag = re.compile(r"--[a-z][a-z0-9-]*")
    known = {each for command in commands for each in flag.findall(help_of(capsys, command))}
    of_others = {"--task-time", "--replay-mode", "--resources"}  # msprof's and Ray's
    of_others |= {"--dump", "--golden-mode", "--pc"}  # the test kit's
    for page in set(PAGES) - {BENCHMARKS}:
        named = flag.findall(" ".join(each.content for each in inline(page, "code_inline")))
        assert not set(named) - known - of_others, page


def test_make_bench_runs_every_benchmark_and_the_manual_gives_its_command():
    scripts = [f for f in ROOT.glob("benchmarks/*.py") if '== "__main__"' in f.read_text()]
    [made] = re.findall(r"(?m)^BENCHMARKS \?= (.*)", (ROOT / "Makefile").read_text())
    named = re.findall(r"python -m benchmarks\.(\w+)", (ROOT / BENCHMARKS).read_text())
    assert {file.stem for file in scripts} <= set(made.split()) <= set(named)
