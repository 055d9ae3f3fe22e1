"""The host side of the high-level API. The expected sizes were worked out by hand."""

import pytest

from tests.plan.ascendc.probe import answers

HEAD = """
#include "tiling/tiling_api.h"
using namespace AscendC;
template <class... Dims> ge::Shape S(Dims... dims) { return ge::Shape({int64_t{dims}...}); }
constexpr auto AR = ReducePattern::AR, RA = ReducePattern::RA;
constexpr auto NORMAL = TopKMode::TOPK_NORMAL, NSMALL = TopKMode::TOPK_NSMALL;
constexpr auto F32 = ge::DT_FLOAT, F16 = ge::DT_FLOAT16, U8 = ge::DT_UINT8, U32 = ge::DT_UINT32;
"""
UNSET = (7, 7)


def sizes(function, arguments, **expected):
    """A function that ends in two results, such as the greatest and the least size."""
    snippet = f"uint32_t a = 7, b = 7; Get{function}({arguments}, a, b); GIVE(a, b)"
    return on_families(snippet, expected)


def size(function, arguments, **expected):
    return on_families(f"GIVE(Get{function}({arguments}))", {f: [n] for f, n in expected.items()})


def tiling(struct, call, fields, **expected):
    """A tiling function fills `t`: tiling data and a plain struct alike."""
    data = ", ".join(f"t.get_{name}()" for name in fields.split())
    plain = ", ".join(f"t.{name}" for name in fields.split())
    return [
        *on_families(f"{struct} t; {call}; GIVE({data})", expected),
        *on_families(f"::{struct} t; {call}; GIVE({plain})", expected),
    ]


def on_families(snippet, expected):
    return [(family.lstrip("_"), snippet, numbers) for family, numbers in expected.items()]


MATHS = [
    sizes("TanhMaxMinTmpSize", "S(8, 100), 2, false", a2=(4 * 1600, 4 * 256)),
    sizes("ErfMaxMinTmpSize", "S(8), 4, false", a2=(3 * 256, 3 * 256)),
    sizes("ErfMaxMinTmpSize", "S(0), 4, false", a2=UNSET),
    sizes("AtanTmpBufferFactorSize", "2", a2=(12, 0)),
    sizes("AcoshMaxMinTmpSize", "S(100), 4, false", a2=(1024, 256)),
    sizes("ClampMaxMinTmpSize", "S(100), 4, false", a2=(100, 64)),
    sizes("ExpMaxMinTmpSize", "S(100), 2, false", a2=(1600, 1024)),
    sizes("Log2MaxMinTmpSize", "S(100), 2, false", a2=(400, 256)),
    sizes("SinMaxMinTmpSize", "S(100), 4, true", a2=(800, 512)),
    sizes("CosMaxMinTmpSize", "{CosAlgo::RADIAN_REDUCTION}, S(100), 4, false", _950=(1056, 1056)),
    sizes("LgammaMaxMinTmpSize", "S(200), 2, false", a2=(26 * 400, 26 * 256), _950=(800, 800)),
    sizes("DigammaMaxMinTmpSize", "S(200), 2, false", a2=(6400, 4096), _950=(1600, 1600)),
    sizes("RoundMaxMinTmpSize", "platform, S(200), 2, false", a2=(400, 256), _310p=(800, 512)),
    sizes(
        "PowerMaxMinTmpSize",
        "S(100), S(1), false, 4, false",
        a2=(5 * 400 + 256, 6 * 256),
        _310p=(6 * 400 + 256, 7 * 256),
        _950=(1200, 1200),
    ),
    sizes("PowerTmpBufferFactorSize", "true, true, false, 2", a2=(14, 256), _950=(6, 0)),
    sizes("CumSumMaxMinTmpSize", "S(20, 32), 2, true, false", a2=(6144, 3072)),
    sizes("SigmoidMaxMinTmpSize", "S(200), 2, false", a2=(400, 256)),
    sizes("GeluMaxMinTmpSize", "S(100), 2", a2=(1200, 768)),
    sizes("ReGluMaxMinTmpSize", "S(200), 2, false", a2=(2400, 1536)),
    sizes("DropOutMaxMinTmpSize", "S(100), 2, false", a2=(800, 512)),
]

REDUCTIONS = [
    sizes("ReduceSumMaxMinTmpSize", "S(3, 256), F32, AR, true, false", a2=(1536, 1536)),
    sizes("ReduceSumMaxMinTmpSize", "S(1, 256), F32, AR, true, false", a2=(1024, 1024)),
    sizes("ReduceSumMaxMinTmpSize", "S(3, 64), F32, AR, true, false", a2=(0, 0)),
    sizes("ReduceSumMaxMinTmpSize", "S(6, 9), U32, RA, true, false", a2=UNSET, _950=(256, 256)),
    sizes("ReduceMaxMaxMinTmpSize", "S(5, 100), F16, AR, true, false", a2=(160, 160)),
    sizes("ReduceMinMaxMinTmpSize", "S(5, 100), F32, AR, true, false", a2=(1280, 1280)),
    sizes("ReduceProdMaxMinTmpSize", "S(5, 100), F32, AR, true, false", a2=(672, 672)),
    sizes("ReduceAnyMaxMinTmpSize", "S(5, 100), U8, AR, true, true", a2=(416, 416)),
    sizes("SumMaxMinTmpSize", "1000, 4, false", a2=(64, 64)),
    sizes("MeanMaxMinTmpSize", "100, 2, 4, false", a2=(480, 480)),
]

SOFTMAX = [
    size("SoftMaxMaxTmpSize", "S(2, 96), 4, false", a2=2 * 168 * 4, _950=(208 + 256 + 8) * 4),
    size("SoftMaxMinTmpSize", "S(40, 96), 2, false", a2=176 * 4, _950=40 * 112 * 4),
    size("SoftMaxGradMinTmpSize", "S(70, 96), 2, false, false", a2=384 * 4, _950=256 * 4),
    size("SoftMaxFlashMaxTmpSize", "S(3, 96), 4, true, false", a2=3 * 224 * 4, _950=3 * 168 * 4),
    size(
        "SoftMaxFlashV2MaxTmpSize",
        "S(32, 1024), 2, 4, true, true",
        a2=8 * (8 + 1024 + 128) * 4,
        _950=32 * (8 + 1024 + 64) * 4,
    ),
    size("SoftMaxFlashV2MinTmpSize", "S(5, 96), 2, 4, true", a2=176 * 4, _950=(128 + 600) * 4),
    tiling(
        "SoftMaxTiling",
        "SoftMaxTilingFunc(S(5, 10, 96), 4, 20 * 168 * 4, t)",
        "srcM srcK splitM splitSize reduceSize rangeM tailM tailSplitSize",
        a2=(50, 96, 16, 1536, 128, 3, 2, 192),
    ),
    tiling(
        "SoftMaxTiling",
        "SoftMaxTilingFunc(S(48, 128), 4, 41 * 200 * 4, t)",
        "splitM rangeM tailM",
        a2=(24, 2, 0),
    ),
]

NORMS = [
    sizes("LayerNormMaxMinTmpSize", "S(2, 5, 64, 60), 2, false", a2=(7680 + 128, 768 + 128)),
    sizes(
        "LayerNormMaxMinTmpSize",
        "S(10, 100), 4, false, true, false",
        a2=(2 * 416 + 2 * 16 * 416 + 64, 2 * 416 + 64),
        _950=(552, 552),
    ),
    sizes(
        "WelfordUpdateMaxMinTmpSize", "S(1, 100), 2, 4, false, true", a2=(1536, 768), _950=(0, 0)
    ),
    sizes("WelfordFinalizeMaxMinTmpSize", "S(200), 4, false", a2=(2112, 1024), _950=(1312, 1312)),
    sizes("RmsNormMaxMinTmpSize", "S(2, 5, 64), 2", a2=((1280 + 16) * 4, 136 * 4)),
    tiling(
        "LayerNormTiling",
        "GetLayerNormNDTilingInfo(S(2, 5, 64, 32), 3200, 2, false, t)",
        "oneTmpSize firstTmpStartPos thirdTmpStartPos loopRound meanVarTailPos lastDimValueBack",
        a2=(256, 32, 544, 2, 8, 1 / 32),
    ),
    tiling(
        "LayerNormSeparateTiling",
        "GetLayerNormNDTilingInfo(S(10, 320), 8192, 4, false, true, t)",
        "rLength rHeadLength oneTmpSize k2Rec loopRound aCurLength",
        a2=(320, 0, 960, 0, 3, 3),
        _950=(320, 256, 8, 1 / 512, 0, 0),
    ),
    tiling(
        "RmsNormTiling",
        "GetRmsNormTilingInfo(S(2, 5, 64), S(2, 5, 32), 2000, 2, t)",
        "mainBsLength mainBsLengthAlign loopRound inputTailPos tailBsLength reciprocalOfHLength",
        a2=(3, 8, 3, 576, 1, 1 / 32),
    ),
]

SORTS = [
    size("SortTmpSize", "platform, 64, 2", a2=512, _310p=1024),
    size("ConcatTmpSize", "platform, 64, 4", a2=0, _310p=2048),
    sizes(
        "SortMaxMinTmpSize",
        "S(100), F32, U32, false, {SortType::RADIX_SORT, false, false, true}",
        a2=UNSET,
        _950=(128 * 15 + 512,) * 2,
    ),
    sizes(
        "TopKMaxMinTmpSize",
        "platform, 32, 3, false, false, NSMALL, false, 4",
        a2=(96 * 16 + 64,) * 2,
        _950=(96 * 12,) * 2,
        _310p=(96 * 64,) * 2,
    ),
    sizes(
        "TopKMaxMinTmpSize",
        "64, 1, 5, false, true, NORMAL, true, F32, {}",
        _950=(256 + 512 + 256 + 32 * 15 + 512,) * 2,
    ),
    tiling(
        "TopkTiling",
        "TopKTilingFunc(platform, 96, 3, 5, 2, false, NORMAL, true, t)",
        "tmpLocalSize srcIndexOffset maskOffset mrgSortSrc3offset copyUbToUbBlockCount",
        a2=(960, 768, 48, 12, 24),
        _950=(960, 768, 48, 0, 0),
        _310p=(1728, 1536, 48, 24, 48),
    ),
    tiling(
        "TopkTiling",
        "TopKTilingFunc(platform, 32, 3, 18, 2, true, NSMALL, false, t)",
        "tmpLocalSize vreduceIdxMask0 vreduceIdxMask1 vreducehalfValMask3 vreducehalfValMask4",
        a2=(512, 0xAAAAAAAA, 0xA, 0x1111, 0x11),
        _310p=(1536, 2**18 - 1, 0, 0, 0),
    ),
]

MOVES = [
    sizes(
        "BroadCastMaxMinTmpSize",
        "platform, S(16, 1), S(16, 20), 4, false",
        a2=(512 + 16 * 96, 256 + 8 * 96),
        _310p=(32 + 1280, 32 + 96),
    ),
    sizes("BroadCastMaxMinTmpSize", "platform, S(1, 32), S(4, 32), 1, false", a2=(352, 352)),
    sizes("SelectMaxMinTmpSize", "S(80, 64), S(1), 2, S(80, 96), 1, false", a2=(15872, 13824)),
    sizes("AscendQuantMaxMinTmpSize", "S(1000), 2", a2=(2016, 512)),
    sizes("AscendDequantMaxMinTmpSize", "S(4, 32), 4", a2=(232 * 4, 136 * 4)),
    sizes("AscendAntiQuantMaxMinTmpSize", "S(4, 64), S(64), false, U8, F32", a2=(1536, 1536)),
    sizes("AscendAntiQuantMaxMinTmpSize", "S(8, 64), S(1), false, U8, F32", a2=(2048, 1024)),
    sizes("TransposeMaxMinTmpSize", "S(1, 2, 40, 16), 2, 1", a2=(1536, 512)),
    tiling(
        "ConfusionTransposeTiling",
        "GetTransposeTilingInfo(S(1, 2, 40, 20), 1024, 2, 1, t)",
        "param3 param4 param6 param9 param10 param15 param16",
        a2=(32, 48, 512, 1, 256, 2048, 0),
    ),
    tiling(
        "ConfusionTransposeTiling",
        "GetTransposeTilingInfo(S(1, 3, 40, 20), 0, 4, 4, t)",
        "param4 param9 param10 param14 param15 param16 param17",
        a2=(60, 12, 768, 256, 4608, 3072, 2),
    ),
]

HELD_MATMUL = on_families(
    "matmul_tiling::MultiCoreMatmulTiling unused(platform); TCubeTiling t;"
    "GIVE(t.GetDataSize(), sizeof(::TCubeTiling))",
    {"a2": (200, 200)},
)
GROUPS = [*MATHS, *REDUCTIONS, *SOFTMAX, *NORMS, *SORTS, *MOVES, HELD_MATMUL]
CASES = [case for group in GROUPS for case in group]
UNKNOWN = {
    "GetTiling": "TCubeTiling t; matmul_tiling::MatmulApiTiling(platform).GetTiling(t)",
    "GetPadMaxMinTmpSize": "uint32_t a, b; GetPadMaxMinTmpSize(S(8, 8), 2, a, b)",
}


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    asked = [(family, snippet) for family, snippet, _ in CASES]
    asked += [("a2", snippet) for snippet in UNKNOWN.values()]
    inputs = [{"shape": [8], "dtype": "float32"}, None]
    replies = answers(tmp_path_factory.mktemp("sizes"), HEAD, [(*a, inputs) for a in asked])
    return dict(zip(asked, replies, strict=True))


def test_sizes_and_tilings_are_those_of_each_architecture(given):
    expected = {(family, snippet): list(numbers) for family, snippet, numbers in CASES}
    assert {asked: given[asked] for asked in expected} == expected


@pytest.mark.parametrize("name", UNKNOWN)
def test_what_is_not_reproduced_fails_by_name(given, name):
    assert name in given["a2", UNKNOWN[name]]
