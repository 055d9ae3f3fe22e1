"""What `apply --dry-run` prints, put through the real `git apply`."""

import re
import subprocess
from pathlib import Path

import pytest

import tuner
from tests.backends.command.project import command_line, needs, write
from tests.git import commit
from tests.session.nightly.nights import recorded
from tests.support import json_lines

pytestmark = needs("git")

# The repositories, the working folder, and from there the files of the constants X and Y.
LAYOUTS = {
    "side by side": (["one", "two"], "one", "x.h", "../two/src/y.h"),
    "both elsewhere": (["one", "two"], "tuning", "../one/x.h", "../two/y.h"),
    "nested": ([".", "inner"], ".", "x.h", "inner/y.h"),
    "below the top": (["."], "tuning", "x.h", "../src/y.h"),
    "all below the top": (["."], "tuning", "x.h", "y.h"),
    "one file": (["."], ".", "x.h", "x.h"),
}


@pytest.fixture(params=[(layout, n) for layout in LAYOUTS for n in (1, 2)], ids=str)
def files(request, folder, monkeypatch):
    """Records that give X and Y the value 1: of two spaces, or of one with a twin."""
    layout, spaces = request.param
    tops, working, *names = LAYOUTS[layout]
    for name in (*tops, working):
        Path(name).mkdir(exist_ok=True)
    monkeypatch.chdir(working)
    sources = dict.fromkeys(names, "")
    for name, constant in zip(names, "XY", strict=True):
        sources[name] += f"const int {constant} = 0;\n"
    write(sources, ".")
    recorded("x", [10, 5], names[0], "X")
    if spaces == 2:
        recorded("y", [10, 5], names[1], "Y")
    else:
        with Path("search_spaces/x.toml").open("a") as stream:
            stream.write(f'twins = [{{ file = "../{names[1]}", name = "Y" }}]\n')
    tuner.tune(workers=0, apply=True)
    write(sources, ".")
    for top in reversed(tops):
        commit(folder / top)
    return names


def test_each_way_of_printing_the_diff_applies_where_it_says(files):
    before = {name: Path(name).read_text() for name in files}

    def applies(*patches):
        for command, diff in patches:
            subprocess.run(
                command, shell=isinstance(command, str), input=diff.encode(), check=True
            )
        after = {name: Path(name).read_text() for name in files}
        write(before, ".")
        return after == {name: text.replace("0", "1") for name, text in before.items()}

    whole = command_line("apply", "--dry-run")
    said = re.search("`(git .*?)`", whole.stderr)
    assert applies((said[1] if said else "git apply", whole.stdout))

    spaces = json_lines(command_line("apply", "--dry-run", "--json").stdout)
    parts = [patch for fields in spaces for patch in fields["patches"]]
    assert applies(*((["git", "-C", patch["top"], "apply"], patch["diff"]) for patch in parts))
    for fields in spaces:
        check = ["git", "-C", fields["top"], "apply", "--check"]
        subprocess.run(check, input=fields["diff"].encode(), check=True)

    tops = {patch["top"] for patch in parts}
    assert all(Path(top, ".git").is_dir() for top in tops)
    assert whole.stderr.count("--repository") == (len(tops) if len(tops) > 1 else 0)
    picked = {top: command_line("apply", "--dry-run", "--repository", top).stdout for top in tops}
    assert applies(*((["git", "-C", top, "apply"], diff) for top, diff in picked.items()))


def test_a_folder_that_is_no_repository_of_the_diff_is_refused(folder):
    recorded("x", [10, 5])
    [verdict] = tuner.tune(workers=0)
    apply = "apply", "--run", verdict.run, "--repository", "results"
    assert str(folder) in command_line(*apply, "--dry-run", status=2).stderr
    assert "needs --dry-run" in command_line(*apply, status=2).stderr
