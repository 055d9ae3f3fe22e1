"""Which numbers of a source are tried at all."""

import random
from pathlib import Path

import pytest

from tuner.session.discover.constants import source_constants
from tuner.source import edit

pytestmark = pytest.mark.usefixtures("folder")


def constants_in(host, kernel=""):
    files = {Path("op_host/t.cpp").resolve(): host, Path("op_kernel/k.h").resolve(): kernel}
    for file, text in files.items():
        file.parent.mkdir(exist_ok=True)
        file.write_text(text)
    found = source_constants(*({file: file.read_bytes()} for file in files))
    return [constant for constant in found if not constant.fact]


def tried(name, value, use):
    source = f"constexpr int64_t {name} = {value};\nvoid Tile() {{\n    {use}\n}}\n"
    return [constant.name for constant in constants_in(source.replace("@", name))] == [name]


@pytest.mark.parametrize(
    ("name", "value", "use"),
    [
        ("kAlpha", 1024, "share = std::max<int64_t>(share, @);"),
        ("kAlpha", 4096, "if (total <= static_cast<int64_t>(@)) cores = 1;"),
        ("kAlpha", 2048, "tile = @ / width; tail = total % tile;"),
        ("kAlpha", 2048, "cores = CeilDiv(total, @);"),
        ("kAlpha", 24, "if (rows < cores * @) key = 1;"),
        ("TILES_PER_CORE", 4, "tile = CeilDiv(share, @);"),
        ("TILE_ROWS", 128, "rows = AlignUp(rows, @);"),
        ("MIN_BLOCK_BYTES", 512, "share = std::max(share, @ / width);"),
        ("MAX_CORES", 40, "cores = std::min(cores, @);"),
    ],
)
def test_sizes_and_thresholds_are_tried(name, value, use):
    assert tried(name, value, use)


@pytest.mark.parametrize(
    ("name", "value", "use"),
    [
        ("kAlpha", 2, "auto shape = context->GetInputShape(@);"),
        ("kAlpha", 128, "counts[@ - 1] = std::min(total, @);"),
        ("kAlpha", 1000, "tilingKey = @ + kind;"),
        ("kAlpha", 1000, "context->SetTilingKey(@);"),
        ("kAlpha", 4, "bytes = total * @;"),
        ("kAlpha", 512, "const auto line = @ / width; share = RoundUp(share, line);"),
        ("kAlpha", 256, "share = share / @ * @;"),
        ("kAlpha", 128, "share = CEIL(share, @) * @;"),
        ("kAlpha", 188416, "tile = std::min(tile, @ / 16);"),
        ("kAlpha", 8192, "tile = (ubSize - @) / width;"),
        ("kAlpha", 72, "tile = std::min(share, ubSize / @);"),
        ("kAlpha", 4096, 'OP_CHECK_IF(total > @, OP_LOGE(c, "too long"), return FAILED);'),
        ("kAlpha", 4095, "rows = std::min(rows, @);"),
        ("BLOCK_SIZE", 32, "share = std::max(share, @);"),
        ("UB_SIZE", 196608, "tile = @ / 6;"),
        ("CORE_NUM", 48, "cores = std::min(cores, @);"),
        ("K", 1024, "if (total < 32 * @) cores = 2;"),
        ("NUM_1024", 1024, "share = std::max(share, @);"),
        ("SYS_WORK_SPACE", 1 << 20, "sizes = std::max(sizes, @);"),
        ("BUFFER_NUM", 2, "tile = std::min(share, room / @);"),
    ],
)
def test_facts_are_not(name, value, use):
    assert not tried(name, value, use)


def test_members_and_unnamed_enumerators_are_tried():
    source = """enum { kRows = 2048 };
enum Kind { kWide = 1000 };
class Tiler {
    int64_t quota_ = 256;
    void Run() { tile = std::min(rows, kRows); share = std::max(quota_, kWide); }
};"""
    assert [each.name for each in constants_in(source)] == ["kRows", "quota_"]


def test_a_piece_holds_no_other_number():
    source = "void Tile() { share = std::max(n + 700, 262144); }"
    [_, least] = constants_in(source)
    assert least.sites[0].at.startswith("{*}, {}")


def test_a_kernels_copy_is_a_twin_and_lets_a_queues_depth_be_tried():
    host = "const int BUFFER_NUM = 2;\n#define TILE 2048\nint Tile() { return TILE / BUFFER_NUM; }"
    kernel = "const int kBufferNum = 2;\nconst int TILE = 4096;"
    found = {each.name: [site.name for site in each.sites] for each in constants_in(host, kernel)}
    assert found == {"BUFFER_NUM": ["BUFFER_NUM", "kBufferNum"], "TILE": ["TILE"]}


def test_bare_thresholds_are_found_and_equal_ones_in_a_function_go_together():
    source = """void Tile() {
    if (count < (1 << 15)) { cores = 1; }
    const auto tile = (30 << 10) / sizeof(U);
    share = rows > 3000UL ? 3000UL : rows;
    share = (share + 255) / 256 * 256;
    cores = (count + 2047) / 2048;
    OP_LOGD(context, "%d", 5000);
    workspace = 16 * 1024 * 1024;
}"""
    found = [(each.name, each.current, len(each.sites)) for each in constants_in(source)]
    assert found == [
        ("count_threshold", 32768, 1),
        ("tile", 30720, 1),
        ("rows_threshold", 3000, 2),
    ]


@pytest.mark.parametrize("seed", range(5))
def test_each_bare_literal_is_written_in_its_own_place(seed):
    rng = random.Random(seed)
    forms = ["if (n < {}) a = 1;", "if (n < {}U) a = 1;", "t = std::min(t,\n{});", "b = n >= {};"]
    values = rng.sample(range(600, 4000), 8)
    template = "".join(f"void F{n}() {{{{ {rng.choice(forms)} }}}}\n" for n in range(8))
    found = constants_in(template.format(*values))
    assert [constant.current for constant in found] == values
    for number, constant in enumerate(found):
        [written] = edit.prepare([(constant.sites[0], 9000)])
        assert written.after.decode() == template.format(
            *values[:number], 9000, *values[number + 1 :]
        )
