"""The walk of docs/cpp.md. Times are real, so nothing here depends on who wins."""

import json
import shutil

import pytest

from tests.manual import blocks, shell
from tests.support import ROOT, json_lines, snapshot

EXAMPLE = ROOT / "docs/transpose"


@pytest.mark.skipif(not all(map(shutil.which, ["g++", "make", "git"])), reason="it builds C++")
def test_the_walk_from_a_repository_to_a_patch(folder):
    shutil.copytree(EXAMPLE, folder / "checkout/docs/transpose")
    *steps, patch = (block.text for block in blocks("docs/cpp.md", "sh"))
    # On a noisy machine, confirmation could otherwise take hundreds of pairs.
    steps[-1] = f"{steps[-1].strip()} --trials 5 --pairs 20\n"
    done = shell("".join(steps), folder / "checkout")
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(blocks("docs/cpp.md", "text")[0].text + "wrote")
    assert "(measured on the host)" in done.stdout
    assert "warning: transpose.toml" not in done.stderr

    tree = folder / "transpose"
    added = {each.name for each in tree.iterdir()} - {each.name for each in EXAMPLE.iterdir()}
    assert added == {".git", "transpose.toml", "results"}
    assert all((tree / file.name).read_bytes() == data for file, data in snapshot(EXAMPLE).items())

    [kept] = tree.glob("results/transpose/*/")
    verdict = json.loads((kept / "verdict.json").read_text())
    assert (verdict["evidence"], verdict["trials"], verdict["failures"]) == ("measured", 5, [])
    samples = json_lines((kept / "samples.jsonl").read_text())
    assert all(len(each["samples_us"]) == 5 and each["check"] for each in samples)

    done, chosen = shell(patch, tree), verdict["chosen"]["kBlock"]
    assert (done.returncode == 0) == (verdict["verdict"] == "improved"), done.stderr
    assert (chosen != 1024) == (verdict["verdict"] == "improved")
    expected = (EXAMPLE / "transpose.h").read_text().replace("= 1024;", f"= {chosen};")
    assert (tree / "transpose.h").read_text() == expected
