"""A written rule after a maintainer's edits, and as the rest of the product sees it."""

import json
import random
import re
from pathlib import Path

import pytest

from tests.backends.command.project import command_line, needs, settled, space
from tests.git import git
from tests.source.rules.support import THREE, TWO, lay_out, write
from tuner.backends.protocol import BuildRequest
from tuner.errors import InputError
from tuner.piecewise import Piece, piecewise
from tuner.plan.package import Package
from tuner.records import Site
from tuner.source import edit
from tuner.source.outline import outline
from tuner.source.rules.reads import refusal
from tuner.writeback.patch_set import PatchSet
from tuner.writeback.patches import Placed

pytestmark = pytest.mark.usefixtures("folder")

SOURCES = {
    "k.cpp": "const int TILE = 40;\nconst int ROWS = 8;\nint f(long n)\n{\n"
    "    return min(TILE, 64) + ROWS;\n}\n",
    "k.py": "TILE = 40\nROWS = 8\n\n\ndef f(n):\n    return min(TILE, 64) + ROWS\n",
}
each_language = pytest.mark.parametrize("name", SOURCES)


def with_rule(name, rule=TWO):
    Path(name).write_text(SOURCES[name])
    write([(site := Site(Path(name), "TILE", kind="int", expression="n"), rule)])
    return site


def edit_by_hand(name, pattern, new):
    text, count = re.subn(pattern, new, Path(name).read_text())
    assert count
    Path(name).write_text(text)


@each_language
def test_any_values_in_turn_give_the_bytes_that_the_last_gives_alone(name):
    rng, data = random.Random(0), SOURCES[name].encode()
    sites = [Site(Path(name), own, kind="int", expression="n") for own in ("TILE", "ROWS")]
    plain, now = outline(Path(name), data, sites), data

    def drawn():
        ends = [*sorted(rng.sample(range(2**40), rng.randrange(6))), None]
        return piecewise(Piece(end, rng.randrange(-2, 9)) for end in ends)

    for _ in range(15):
        site, value = rng.choice(sites), drawn()
        now = edit.with_values(now, [(site, value)]).after
        assert edit.locate(site, now)[1].value == value
        assert edit.with_values(now, [(site, value)]).after == now
        assert outline(Path(name), now, sites) == plain
    assert edit.with_values(now, [*zip(sites, (40, 8), strict=True)]).after == data


@each_language
def test_numbers_comments_and_layout_may_be_edited(name):
    site, sign = with_rule(name), "#" if name == "k.py" else "//"
    edit_by_hand(name, r"250000(;?)", rf"256 * 1024\1  {sign} the L2 cache")
    edit_by_hand(name, r"\(n\)(?=,)", "(\n        n\n    )")
    edit_by_hand(
        name,
        r"\) \{\n\s*(return TILE_SMALL;)\n\s*\}|(?<=UP_TO:)\n\s*(?=return)",
        r") \1" if name == "k.cpp" else " ",
    )
    assert edit.value_of(site) == "6 up to 262144, else 40"
    before = Path(name).read_text()
    write([(site, "7 up to 524288, else 40")])
    assert Path(name).read_text() == before.replace("= 6", "= 7").replace("256 *", "512 *")
    edit_by_hand(name, "= 7", "= 40")
    assert edit.value_of(site) == "40 up to 524288, else 40"
    write([(site, 40)])
    assert Path(name).read_text() == SOURCES[name]


@each_language
@pytest.mark.parametrize(
    ("pattern", "new", "cause"),
    [
        ("size <= TILE_SMALL_", "size < TILE_SMALL_", "no longer only compares"),
        ("TILE_SMALL_UP_TO", "LIMIT", "TILE_SMALL_UP_TO is not defined"),
        ("TILE_MEDIUM_UP_TO", "LIMIT", "no longer only compares"),
        ("5000000000", "3", "must be a whole number above 9"),
        ("= 6", "= ROWS", "is derived from ROWS"),
        (r"\+ ROWS", "+ TILE", "this reads TILE itself"),
        (r"\+ ROWS", "+ TILE_MEDIUM", "TILE_MEDIUM has another use"),
    ],
)
def test_a_mangled_rule_is_never_misread(name, pattern, new, cause):
    site = with_rule(name, THREE)
    edit_by_hand(name, pattern, new)
    with pytest.raises(InputError, match=rf"{name}:\d+: .*{cause}"):
        edit.value_of(site)


@each_language
def test_a_rule_by_another_size_is_told_and_can_be_replaced(name):
    site = with_rule(name)._replace(expression="n * 2")
    assert "goes by `n`, not `n * 2`" in refusal(site)
    write([(site, "5 up to 70, else 40")])
    assert "(n * 2), 64" in Path(name).read_text()


@each_language
def test_a_piece_of_text_still_finds_its_value_beside_a_rule(name):
    site = Site(with_rule(name).file, "MOST", at="min(TILE, {})", kind="int")
    write([(site, 128)])
    assert edit.value_of(site) == 128 and "(n), 128)" in Path(name).read_text()


@each_language
def test_set_and_scan(name):
    Path(name).write_text(SOURCES[name])
    assert "needs an expression" in command_line("set", name, f"TILE={TWO}", status=2).stderr
    command_line("set", name, f"TILE={TWO}", "--expression", "n")
    command_line("set", name, f"TILE={THREE}", "--expect", TWO)
    listed = map(json.loads, command_line("scan", name, "--json").stdout.splitlines())
    assert [(each["name"], each["rule"]) for each in listed] == [("TILE", THREE), ("ROWS", None)]
    command_line("set", name, "TILE=40")
    assert Path(name).read_text() == SOURCES[name]


@each_language
def test_two_spaces_patches_give_one_file_two_rules(name):
    (file := Path(name)).write_text(SOURCES[name])
    patches, rules = PatchSet(), {"TILE": TWO, "ROWS": "1 up to 5, else 2"}
    for own, rule in rules.items():
        [each] = edit.prepare([(Site(file, own, expression="n"), rule)])
        edits = [Placed(each, Path.cwd(), None, True)]
        assert patches.conflict(edits) is None
        patches.add(own, edits)
    for patch in (patch for own in rules for patch in patches.patches_of(own)):
        Path("a.patch").write_bytes(patch.data)
        git("apply", "a.patch")
    assert {own: edit.value_of(Site(file, own)) for own in rules} == rules


def test_a_port_that_holds_a_rule_plans_with_any_value():
    site = with_rule("k.py")
    sources = {site.file: site.file.read_bytes()}
    for value, wanted in (TWO, [14, 48]), (THREE, [14, 14]), (3, [11, 11]), (40, [48, 48]):
        module = Package(sources, {site: value}).module("k")
        assert [module.f(250000), module.f(250001)] == wanted


@needs("gcc")
def test_a_tree_that_holds_a_rule_is_built_with_any_value():
    lay_out(
        {
            "tree/tile.h": "#define TILE 40\n",
            "tree/main.c": '#include <stdio.h>\n#include "tile.h"\nint f(int n) { return TILE; }\n'
            'int main() { printf("time_us=1\\ncheck=%d,%d\\n", f(1), f(250001)); }\n',
        }
    )
    site = Site(Path("tree/tile.h"), "TILE", expression="n")
    plain = outline(main := Path("tree/main.c"), main.read_bytes(), [site])
    write([(site, TWO)])
    assert outline(main, main.read_bytes(), [site]) == plain
    top = {"workloads": [{"n": 1}, {"n": 9}], "rule": {"by": "n", "expression": "n"}}
    file = space((2, 6, 40), {"rebuild": False}, top, build="gcc main.c", run="./a.out")
    with settled(file) as backend:
        for value, wanted in (TWO, "6,40"), (2, "2,2"), (THREE, "2,6"), (TWO, "6,40"):
            request = BuildRequest((value,), backend.runtime_constants)
            build = backend.build(request)
            assert backend.measure(build, request, 0, "0").check.strip() == wanted
            backend.discard(build)
