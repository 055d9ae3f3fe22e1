"""What the 950's register code and its copies count as, and which limits they break."""

import pytest

from tests.plan.ascendc.snippets import counts_of, faults, vector_work
from tuner.plan.ascendc.records import Uncounted
from tuner.plan.ascendc.vector_functions import marked

HEAD = """
#include "op_kernel/load_store_utils.h"
#include "op_kernel/math_util.h"
#include "op_kernel/platform_util.h"
using namespace AscendC::MicroAPI;
constexpr uint32_t LANES = Ops::Base::GetVRegSize() / sizeof(float);
RegTensor<float> r, s;
RegTensor<half> narrow;
RegTensor<int64_t, RegTraitNumTwo> wide;
UnalignReg held;
MaskReg all = CreateMask<float>(), compared;
template <class T = float, const RegTrait& trait = RegTraitNumOne>
MaskReg First(uint32_t lanes) { return UpdateMask<T, trait>(lanes); }

__simd_vf__ inline void Exponentials(__ubuf__ float* to, __ubuf__ float* from, uint32_t count) {
    for (uint16_t i = 0, end = Ops::Base::CeilDiv(count, LANES); i < end; ++i) {
        MaskReg mask = UpdateMask<float>(count);
        LoadAlign(r, from + i * LANES);
        Muls(r, r, 2.0f, mask);
        Exp(r, r, mask);
        StoreAlign(to, r, CreateAddrReg<float>(i, LANES), mask);
    }
}
inline void Unmarked() { Abs(r, r, all); }

template <class T>
struct Widener {
    static constexpr CastTrait trait{RegLayout::ZERO};
    static constexpr DivSpecificMode mode{MaskMergeMode::ZEROING, true};
    void Run() { __VEC_SCOPE__ { Cast<float, half, trait>(r, narrow, all); } }
};

__simt_vf__ __aicore__ LAUNCH_BOUND(512) inline void Threads(__gm__ float* y) {
    if (threadIdx.x) { y[threadIdx.x] = erfinvf(y[0]); }
}
"""

# Calls, light elements and heavy elements.
WORK = {
    "Exponentials(p, q, 130)": (1, 192, 192),
    "Exponentials(p, q, 64); Exponentials(p, q, 64)": (2, 128, 128),
    "asc_vf_call<Exponentials>(p, q, 1024)": (1, 1024, 1024),
    "VF_CALL<Unmarked>()": (1, 64, 0),
    "Widener<int>().Run()": (1, 64, 0),
    "__VEC_SCOPE__ { Add(narrow, narrow, narrow, all); Adds(wide, wide, 1, all); }": (1, 192, 0),
    "__VEC_SCOPE__ { Div<float, &Widener<int>::mode>(r, r, s, all); }": (1, 0, 64),
    "__VEC_SCOPE__ { Reduce<ReduceType::MAX>(r, s, all); ReduceSum(r, s, all); }": (1, 0, 128),
    "__VEC_SCOPE__ { Compares(compared, r, 0, all); Not(compared, compared, all); }": (1, 64, 0),
    "ops::LoadOneTensorForDtypeT((half*)p, r, all, 64)": (0, 64, 0),
    "for (int n = 0; n < 100000; ++n) Exponentials(p, q, 1024)": (100000, 102400000, 102400000),
}

PACKED = "StoreAlign<half, StoreDist::DIST_PACK_B32>((half*)(p + 1016), narrow, %s)"
UPDATED = (
    "p += 864; for (int n = 0; n < %d; ++n)"
    "DataCopy<float, PostLiteral::POST_MODE_UPDATE>(p, r, 64, all)"
)
BLOCKS = "StoreAlign<float, DataCopyMode::DATA_BLOCK_COPY>(p, r, 20, First(%d))"
UNALIGNED = (
    "p += 1001; StoreUnAlign(p, r, held, 20); StoreUnAlign(p, r, held, %d);"
    "StoreUnAlignPost(p, held, 0)"
)
FAULTS = {
    "LoadAlign(r, p + 1016)": [],
    "LoadAlign(r, p + 1)": [("alignment", 0)],
    "DataCopy<float, LoadDist::DIST_BRC_B32>(r, p + 1)": [],
    "LoadAlign(r, p - 8)": [("buffer", 32)],
    "LoadAlign<float, PostLiteral::POST_MODE_UPDATE>(r, p, 3); LoadAlign(r, p)": [
        ("alignment", 0)
    ],
    "StoreAlign(p + 1016, r, First(8))": [],
    "StoreAlign(p + 1016, r, First(9))": [("buffer", 4)],
    "StoreAlign(p + 1016, r, CreateMask<float, MaskPattern::VL16>())": [("buffer", 32)],
    "StoreAlign(p + 4, r, all)": [("alignment", 0)],
    "StoreAlign(p + 4, r, First(0))": [],
    "StoreAlign((int64_t*)(p + 1016), wide, First<int64_t, RegTraitNumTwo>(5))": [("buffer", 8)],
    "StoreAlign<float, StoreDist::DIST_FIRST_ELEMENT_B32>(p + 1023, r, all)": [],
    "StoreAlign<float, StoreDist::DIST_INTLV_B32>(p + 960, r, s, all)": [("buffer", 256)],
    "ops::StoreOneTensorForDtypeT((int8_t*)p, r, all, 4064)": [("buffer", 32)],
    PACKED % "First(16)": [],
    PACKED % "First(17)": [("buffer", 2)],
    "MaskReg m; Pack(m, First(18)); StoreAlign(p + 1016, r, m)": [("buffer", 4)],
    "MaskReg m; UnPack(m, First(5)); StoreAlign(p + 1016, r, m)": [("buffer", 8)],
    "MaskReg m; MaskAnd(m, all, First(10), all); StoreAlign(p + 1016, r, m)": [("buffer", 8)],
    "MaskReg m = all; Compare(m, r, s, all); StoreAlign(p + 1016, r, m)": [],
    "Exponentials(p, q, 1024 + 128)": [("buffer", 512)],
    "a.SetValue(1, 8); q[0] = p[1]; StoreAlign(p + 1016, r, First(b.GetValue(0) + 1))": [
        ("buffer", 4)
    ],
    UPDATED % 2: [],
    UPDATED % 3: [("buffer", 128)],
    BLOCKS % 56: [],
    BLOCKS % 57: [("buffer", 416)],
    UNALIGNED % 3: [],
    UNALIGNED % 4: [("buffer", 4)],
}

# The sizes, then the strides in global memory and in the UB, of two dimensions.
ND_COPY = "NdDmaParams<float, 2> copy{{{%s}, {%s}, {%s}}, 0}; DataCopy(a, x, copy)"
TRANSPOSED = ND_COPY % ("32, 1", "1, 32", "32, 32")
BROADCAST = ND_COPY % ("1, 0", "1, 16", "16, 64")
PAST_THE_TENSOR = ND_COPY % ("1, 341", "1, 8", "8, 4")
PAST_THE_BUFFER = ND_COPY % ("1, 0", "1, 16", "16, 65")
LOOPED = (
    "SetLoopModePara({4, 2, 32, 64, 128, 1024}, DataCopyMVType::UB_TO_OUT);"
    "DataCopyPad(y, a, {1, 20, 0, 0, 0}); ResetLoopModePara(DataCopyMVType::UB_TO_OUT);"
    "DataCopyPad(y[1000], a, {1, 4, 0, 0, 0})"
)

SIMT = "asc_vf_call<Threads>(dim3(512), y.GetPhyAddr())"
SQUEEZED = (
    "ClearSpr<SpecialPurposeReg::AR>();Squeeze<float, Reg::GatherMaskMode::STORE_REG>(r, s, all);"
    "DataCopyPad(y, a, {1, uint32_t(GetSpr<SpecialPurposeReg::AR>()), 0, 0, 0})"
)


@pytest.fixture(scope="module")
def counts(tmp_path_factory):
    copies = [TRANSPOSED, BROADCAST, PAST_THE_TENSOR, PAST_THE_BUFFER, LOOPED]
    snippets = [*WORK, *FAULTS, *copies, SIMT, SQUEEZED]
    return counts_of(tmp_path_factory.mktemp("registers"), "950", snippets, HEAD)


def test_a_vector_function_is_one_call_and_each_instruction_a_whole_register(counts):
    assert {snippet: vector_work(counts[snippet]) for snippet in WORK} == WORK


def test_a_store_reaches_as_far_as_its_mask_and_a_load_may_run_on(counts):
    assert {snippet: faults(counts[snippet]) for snippet in FAULTS} == FAULTS


def test_a_copy_of_several_dimensions_reads_each_element_once(counts):
    transposed, broadcast = counts[TRANSPOSED], counts[BROADCAST]
    assert (transposed.work.bytes, transposed.work.transfers, faults(transposed)) == (4096, 1, [])
    assert (broadcast.work.bytes, faults(broadcast)) == (64, [])
    assert faults(counts[PAST_THE_TENSOR]) == [("tensor", 28)]
    assert faults(counts[PAST_THE_BUFFER]) == [("buffer", 64)]


def test_loop_mode_repeats_copies_until_it_is_reset(counts):
    looped = counts[LOOPED]
    assert (looped.work.written_bytes, looped.work.transfers) == (8 * 20 + 4, 2)
    assert looped.written["y"][0] == 8 * 20 + 4


def test_threads_and_lengths_that_follow_from_data_are_not_counted(counts):
    assert counts[SIMT] == Uncounted("its kernel uses SIMT")
    assert isinstance(counts[SQUEEZED], Uncounted)
    assert "tensor data" in counts[SQUEEZED].cause


def test_marking_passes_over_declarations_comments_and_macros_and_keeps_lines():
    untouched = b"""
        #define QUALIFIED __simd_vf__ inline
        // __simt_vf__ void commented() {
        __simt_vf__ void declared(int x = int{});
        void ordinary() { }
    """
    threads = b"__simt_callee__ int f(int x = int{}) { /* } */ if (x) {\n g('}');\n}\n}\nint last;"
    assert marked(untouched + threads) == untouched + (
        b"__simt_callee__ int f(int x = int{}) { standin::uses_simt();\n\n\n}\nint last;"
    )
