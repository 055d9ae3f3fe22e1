import json
import shutil
from pathlib import Path

import pytest

import tuner
from tests.support import json_lines, replace_text, shared, table_space, tune, upstream_constants
from tuner.cli.main import main
from tuner.session.workspace import scan
from tuner.space.load import load_space

HOST, KERNEL = Path("op/op_host/t.cpp"), Path("op/op_kernel/k.h")


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


@pytest.fixture
def library(table):
    write(HOST, "const int CHOICE = 0, IDLE = 8, TWICE = 2 * IDLE;\nint f() { return CHOICE; }")
    write(KERNEL, "const int CHOICE = 0;\n#define ROWS 4\nstatic_assert(ROWS == 4 && CHOICE < 9);")
    write(Path("other/op_host/t.cpp"), "void f() { for (int i = 0; i < 2; i++); }")


def twinned(*files):
    twins = ", ".join(f'{{ file = "../{file}" }}' for file in files)
    return table_space([100, 50], tables=f"twins = [{twins}]")


def test_a_scan_tells_twins_pins_and_what_nothing_reads(library, capsys):
    assert main(["scan", "op", "other", "--json"]) == 0
    rows = json_lines(capsys.readouterr().out)
    assert [(r["name"], r["value"], r["writable"], r["read"], len(r["twins"])) for r in rows] == [
        ("CHOICE", 0, True, True, 1),
        ("IDLE", 8, True, True, 0),
        ("TWICE", 16, False, False, 0),
        ("CHOICE", 0, True, False, 1),
        ("ROWS", 4, False, False, 0),
    ]
    assert rows[-1]["pinned"] == f"{KERNEL}:3"


def test_a_draft_loads_with_its_twins_and_overwrites_nothing(library):
    command = ["scan", "op", "--draft", "CHOICE,IDLE", "--out", "search_spaces/new.toml"]
    assert (main(command), main(command)) == (0, 2)
    space = load_space(Path(command[-1]))
    assert (space.current, space.constants[0].twins[0].site.file) == ((0, 8), KERNEL)


@pytest.mark.parametrize("marker", [".git/HEAD", "Makefile"])
def test_a_draft_reaches_far_down_and_shows_the_command_to_fill_in(folder, marker):
    write(Path("repo/lib/config/a.h"), "const unsigned char kRows = 48;\nconst int kBack = -2;")
    write(Path("repo", marker), "")
    assert main(["scan", "repo", "--draft", "kRows,kBack", "--out", "s.toml"]) == 0
    head, tail = Path("s.toml").read_text().split("# [command]")
    Path("s.toml").write_text(f"{head}[command]" + tail.replace("\n# ", "\n"))
    space = load_space(Path("s.toml"))
    rows, back = (list(each.values) for each in space.constants)
    assert (rows, back) == ([1, 3, 6, 12, 24, 48, 96, 192], [-16, -8, -4, -2, -1])
    assert (space.command.source, space.workloads[0].label) == ("repo", "n=1024")


def test_a_draft_over_two_submodules_copies_the_repository_around_them(folder):
    for top in ("repo", "repo/deps/a", "repo/deps/b"):
        write(Path(top, ".git"), "")
    write(Path("repo/deps/a/a.h"), "const int kRows = 48;")
    write(Path("repo/deps/b/b.h"), "const int kColumns = 16;")
    assert main(["scan", "repo", "--draft", "kRows,kColumns", "--out", "s.toml"]) == 0
    assert '# source = "repo" ' in Path("s.toml").read_text()


def test_a_scan_leaves_out_run_time_values_but_no_derived_constant(folder):
    text = """
        const int kOuter = kElsewhere * 2;
        template <int N> void f(const Shape& shape, int n) {
            const int rows = shape.rows(), kLocal = kElsewhere + 1, kPlain = 4;
            const int half = rows / 2;
            const int kTwice = 2 * N + Traits::n;
            constexpr int kBytes = sizeof(n);
            while (half * kElsewhere) { const int kInner = kElsewhere; }
            for (int top = 0; top < 9; ++top) { const int bottom = min(kOuter, top); }
        }
        void g() { const int half = kOuter / 2; }
    """
    write(file := Path("a.cpp"), text)
    names = " ".join(each.site.name for each in scan([file]) if each.likely)
    assert names == "kOuter kLocal kPlain kTwice kBytes kInner half"


def test_a_namesake_in_the_kernel_needs_a_word_on_twins(library):
    text = f'[constants.CHOICE]\nvalues = [1]\nfile = "{HOST}"\n'
    write(space := Path("s.toml"), text)
    with pytest.raises(tuner.InputError, match=f"namesake of equal value at {KERNEL}:1"):
        load_space(space)
    write(space, text + "twins = []")
    assert load_space(space).warnings == ()
    replace_text(HOST, "return CHOICE", "return 0")
    assert "nothing reads CHOICE" in load_space(space).warnings[0]


@pytest.mark.parametrize("marker", ["Makefile", "CMakeLists.txt", ".git/HEAD"])
def test_a_read_anywhere_in_the_project_counts(folder, marker):
    write(Path(marker), "")
    write(home := Path("lib/arch/settings.h"), "#define WIDTH 8\n")
    write(reader := Path("lib/products/panel.h"), "inline int panel() { return WIDTH; }\n")
    write(space := Path("s.toml"), f'[constants.WIDTH]\nvalues = [4]\nfile = "{home}"\n')
    assert load_space(space).warnings == ()
    reader.unlink()
    assert "nothing reads WIDTH" in load_space(space).warnings[0]


def test_a_modelled_verdict_writes_cpp_only_if_allowed(library):
    twinned(HOST, KERNEL)
    verdict = tune(apply=True)
    assert tuner.apply() == [] and "CHOICE = 0" in HOST.read_text()
    replace_text(HOST, "CHOICE = 0", "CHOICE = 5")
    with pytest.raises(tuner.InputError, match="changed from 0 to 5"):
        tuner.apply(run=verdict.run, allow_modelled=True)
    replace_text(HOST, "CHOICE = 5", "CHOICE = 0")
    changes = tuner.apply(run=verdict.run, allow_modelled=True)
    assert [(each.file, each.new) for each in changes] == [(HOST, 1), (KERNEL, 1)]


def test_a_pin_holds_all_the_cpp_of_its_constant(library, caplog):
    replace_text(KERNEL, "CHOICE < 9", "CHOICE == 0")
    assert "pinned by the static_assert" in load_space(twinned(HOST, KERNEL)).warnings[0]
    tune(apply=True, allow_modelled=True)
    assert "CHOICE = 0" in HOST.read_text() and "CHOICE = 0" in KERNEL.read_text()
    assert "CHOICE is not set to 1 in C++" in caplog.text


def test_the_five_reference_files_are_scanned():
    every = scan([shared("tilings/reference")])
    found = {each.site.name: each.definition.value for each in every if not each.obstacle}
    for op in ("apply_ftrl", "embedding_shard", "sdot"):
        assert upstream_constants(op).items() <= found.items()
    assert found["bufferCoeffPerRow"] == 6
    assert not {"MAX_ROWS_PER_TILE", "GM_ATOMIC_ADD_FACTOR"} & set(found)


def test_mul_adds_bare_literals_are_written_to_its_cpp(workspace, monkeypatch):
    monkeypatch.setenv("MINDIE_SD", str(workspace))
    write(copy := Path("csrc/ops/mul_add/op_host/mul_add_tiling.cpp"), "")
    before = (shared("tilings/reference") / copy.name).read_bytes()
    copy.write_bytes(before)
    space = Path("search_spaces/mul_add.toml")
    assert not load_space(space).warnings
    tuner.apply(run=(verdict := tune("mul_add", trials=1)).run)

    record = Path("results/mul_add/accepted.json")
    new = {"FIXED_FP32_ROWS": 2, "MAX_ROWS_PER_TILE": 512, "CACHE_LINE_BYTES": 2048}
    record.write_text(
        json.dumps(json.loads(record.read_text()) | {"chosen": verdict.chosen | new})
    )
    assert main(["check", "mul_add"]) == 1
    tuner.apply("mul_add", allow_modelled=True)
    assert copy.read_bytes() == (
        before.replace(b"Overhead = 3 *", b"Overhead = 2 *")
        .replace(b"4095L", b"512L")
        .replace(b"= 512 /", b"= 2048 /")
    )
    assert main(["check", "mul_add"]) == 0


def test_a_bare_literal_with_no_twin_is_pointed_out(library):
    replace_text(HOST, "return CHOICE", "return CHOICE + 5")
    spare = f'twins = [{{ file = "../{HOST}" }}, {{ file = "../{KERNEL}" }}]\n'
    file = table_space([100, 50], tables=f"{spare}[constants.SPARE]\nvalues = [5, 6]")
    assert any("has 5 as a bare literal" in each for each in load_space(file).warnings)


def test_one_verdict_regenerates_the_cpp_and_the_python(workspace, monkeypatch):
    monkeypatch.setenv("OPS_NN", str(workspace))
    op = Path("experimental/optim/apply_ftrl")
    write(host := op / "op_host/apply_ftrl_tiling.cpp", "")
    shutil.copyfile(shared("tilings/reference") / host.name, host)
    write(op / "op_kernel/apply_ftrl_kernel.h", "const int kUbFp32Slots = 24;")
    tests = "const int kMinElemPerCore = 512, kTileTarget = 128, kUbFp32Slots = 24;"
    write(op / "tests/ut/op_host/test_apply_ftrl_tiling.cpp", tests)
    for file in (host, Path("ops/apply_ftrl/tiling.py")):  # so that there is a gain to find
        tuner.set_constants(file, {"TILE_ELEM_NUM_TARGET": 128})
    verdict = tune("apply_ftrl", trials=150, sampler="random", apply=True, allow_modelled=True)
    assert verdict.verdict == "improved"
    for file in (host, Path("ops/apply_ftrl/tiling.py")):
        values = {each.site.name: each.definition.value for each in scan([file])}
        assert verdict.chosen.items() <= values.items()


def test_a_constant_that_is_itself_in_cpp_waits_for_the_flag(library):
    twins = f'twins = [{{ file = "../{KERNEL}" }}, {{ file = "../ops/table/tiling.py" }}]'
    table_space([100, 50], tables=f'file = "../{HOST}"\n{twins}')
    verdict = tune(apply=True)
    assert "CHOICE = 0" in HOST.read_text()
    changes = tuner.apply(run=verdict.run, allow_modelled=True)
    assert [each.file for each in changes] == [HOST, KERNEL]


def test_a_draft_says_when_a_constant_has_several_definitions(folder, capsys):
    write(Path("a.h"), "#ifdef AVX\n#define N 8\n#else\n#define N 2\n#endif\n")
    assert main(["scan", "a.h", "--draft", "N"]) == 0
    assert all("1 is at a.h:2, 2 is at a.h:4" in text for text in capsys.readouterr())
