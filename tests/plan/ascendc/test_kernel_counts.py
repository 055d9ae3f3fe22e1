"""What a kernel's calls count as, which limits they break, and when they depend on data."""

import pytest

from tests.plan.ascendc.kernels import PLATFORM, job, kernel_of, parameter
from tests.plan.ascendc.snippets import counts_of
from tuner.plan.ascendc.records import Count, Tensor, Uncounted
from tuner.plan.ascendc.safety import unsafe
from tuner.records import Failure, Work

# Each snippet has x, y and the workspace w, buffers a and b of 1024 floats, and numbers m, n.
SOURCE = """
#include "kernel_operator.h"
using namespace AscendC;

struct Numbers { int64_t snippet, m, n; };
using Floats = const LocalTensor<float>&;
using Binary = void(Floats, Floats, Floats, const int32_t&);
template <Binary* call>
void Apply(const LocalTensor<float>& tensor) { call(tensor, tensor, tensor, 8); }

extern "C" __global__ __aicore__ void scale_rows(GM_ADDR input, GM_ADDR sizes, GM_ADDR list,
                                                 GM_ADDR output, GM_ADDR space, GM_ADDR tiling) {
    GET_TILING_DATA_WITH_STRUCT(Numbers, numbers, tiling);
    const int64_t m = numbers.m, n = numbers.n, core = GetBlockIdx();
    GlobalTensor<float> x, y, w;
    GlobalTensor<int32_t> s;
    x.SetGlobalBuffer((__gm__ float*)input);
    y.SetGlobalBuffer((__gm__ float*)output);
    w.SetGlobalBuffer((__gm__ float*)GetUserWorkspace(space));
    s.SetGlobalBuffer((__gm__ int32_t*)sizes);
    TPipe pipe;
    TBuf<> first, second, third;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(first, 4096);
    pipe.InitBuffer(second, 4096);
    LocalTensor<float> a = first.Get<float>(), b = second.Get<float>();
    LocalTensor<half> h = second.Get<half>();
    LocalTensor<int32_t> i = second.Get<int32_t>();
    LocalTensor<uint8_t> bits = second.Get<uint8_t>();
    auto put = [&](int64_t at, uint32_t count) { DataCopyPad(y[at], a, {1, 4 * count, 0, 0, 0}); };
    switch (numbers.snippet) {
%s
    }
}
"""

STREAM = """
    pipe.InitBuffer(queue, m, 1024);
    for (int tile = 0; tile < 4; ++tile) {
        auto in = queue.AllocTensor<float>();
        DataCopy(in, x[256 * tile], 256);
        queue.EnQue(in);
        in = queue.DeQue<float>();
        queue.FreeTensor(in);
    }"""
# Cores take m elements each, in tiles of n. The last has what is left of 100 million.
SHARES = """
    const int64_t end = min(m * (core + 1), 100000000);
    for (int64_t at = m * core; at < end; at += n) Abs(a, a, 8), put(at, min(n, end - at));"""
# Core 0 has the first tile, core 1 the second... Each core below m has one more.
ROUND_ROBIN = "for (int64_t tile = core; tile < 48 * 20000 + m; tile += 48) put(8 * tile, 8);"
# As if the first n elements of 64 rows of 16 were written, by columns or by rows.
COLUMNS = "for (int c = 0; c < n; c += 4) DataCopyPad(y[c], a, {64, 16, 0, 48, 0});"
ROWS = "for (int row = 63; row >= 0; --row) put(16 * row + m, n);"

WORK = {
    "Add(a, a, b, 100); Exp(a, a, 50);": {
        "vector_calls": 2,
        "light_elements": 100,
        "heavy_elements": 50,
    },
    "Muls(h, h, half(2), 100);": {"vector_calls": 1, "light_elements": 50},
    "Cast(a, h, RoundMode::CAST_NONE, 100);": {"vector_calls": 1, "light_elements": 100},
    "Mul(a, a, b, 60, 3, {1, 1, 1, 8, 8, 8});": {"vector_calls": 1, "light_elements": 180},
    "uint64_t mask[] = {0xF0F, 0}; Abs(a, a, mask, 2, {});": {
        "vector_calls": 1,
        "light_elements": 16,
    },
    "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(1000);"
    "Adds<float, false>(a, a, 1, MASK_PLACEHOLDER, 1, {});": {
        "vector_calls": 1,
        "light_elements": 1000,
    },
    "Apply<Div>(a);": {"vector_calls": 1, "heavy_elements": 8},
    "ReduceSum(a[1], a, b, 300); WholeReduceMax(b[2], a, 64, 2, 1, 1, 8);": {
        "vector_calls": 2,
        "heavy_elements": 428,
    },
    "DataCopy(a, x, {4, 2, 1, 0});": {"bytes": 256, "core_bytes": 256, "transfers": 1},
    "put(0, 3); SetAtomicAdd<float>(); put(0, 5); SetAtomicNone();": {
        "bytes": 32,
        "core_bytes": 32,
        "written_bytes": 32,
        "atomic_bytes": 20,
        "transfers": 2,
    },
    "PipeBarrier<PIPE_V>(); PipeBarrier<PIPE_ALL>(); SyncAll();": {"barriers": 1, "syncs": 1},
    "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2); Abs(a, a, 8 + 8 * GetSubBlockIdx());": {
        "cores": 2,
        "vector_calls": 1,
        "light_elements": 16,
    },
    # Values that are read, but decide nothing.
    "Muls(a, a, x.GetValue(0) + a.GetValue(1), 8);": {
        "scalar_reads": 1,
        "scalar_accesses": 1,
        "vector_calls": 1,
        "light_elements": 8,
    },
    "if (x.GetValue(0) != 0) Abs(a, a, 8);": {
        "scalar_reads": 1,
        "vector_calls": 1,
        "light_elements": 8,
    },
    # Values that are known.
    "i.SetValue(3, 24); Abs(a, a, i(3));": {
        "scalar_accesses": 2,
        "vector_calls": 1,
        "light_elements": 24,
    },
    "h(0) = 8; h(1) = h(0); half k = h(1);Abs(a, a, h(0) * 2 + float(h(1)) + int(h(1)) + k);": {
        "scalar_accesses": 7,
        "vector_calls": 1,
        "light_elements": 40,
    },
    "Abs(a, a, s.GetValue(1) + *(__gm__ int32_t*)sizes);": {
        "scalar_reads": 1,
        "vector_calls": 1,
        "light_elements": 56,
    },
    "DataCopyPad(i, s, {1, 8, 0, 0, 0}, {false, 0, 0, 0}); Abs(a, a, i.GetValue(1));": {
        "scalar_accesses": 1,
        "bytes": 8,
        "core_bytes": 8,
        "transfers": 1,
        "vector_calls": 1,
        "light_elements": 40,
    },
    "a.SetValue(0, bfloat16_t(257.0f) + half(0.75f)); Abs(a, a, 4 * a.GetValue(0) - 1000);": {
        "scalar_accesses": 2,
        "vector_calls": 1,
        "light_elements": 4 * 256 + 3 - 1000,
    },
}

SELECT = "Select(a, bits, a, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);"
REST = PLATFORM.ub_bytes - 8192
VIOLATIONS = {
    "Add(a, a, b, 1024); put(0, 1024); DataCopy(a[1016], x[1016], 8);": [],
    "Duplicate(a[8], 0.0f, 1024);": [("buffer", "Duplicate", 32, True)],
    "Abs(b, a, 1025); Abs(b, a, 1030);": [
        ("buffer", "Abs", 24, False),
        ("buffer", "Abs", 24, True),
    ],
    "Abs(b, a, 8, 9, {1, 1, 1, 16});": [("buffer", "Abs", 32, False)],
    "DataCopyPad(a, x, {129, 4, 0, 0, 0}, {false, 0, 0, 0});": [
        ("buffer", "DataCopyPad", 4, True)
    ],
    "put(1000, 30);": [("tensor", "y", 24, True)],
    "DataCopy(a, x[-8], 8);": [("tensor", "x", 32, False)],
    "DataCopy(w[256], a, 8);": [("tensor", "the workspace", 32, True)],
    f"pipe.InitBuffer(third, {REST});": [],
    f"pipe.InitBuffer(third, {REST} + 1);": [("ub", "UB", 32, True)],
    f"pipe.InitBuffer(third, {REST}); {SELECT}": [("ub", "UB", 8192, True)],
    f"pipe.Reset(); pipe.InitBuffer(third, {PLATFORM.ub_bytes});": [],
    "TBufPool<TPosition::VECCALC> pool; pipe.InitBufPool(pool, 64); pool.InitBuffer(third, 96);": [
        ("buffer", "TBufPool", 32, True)
    ],
    "Abs(a[4], b, 8);": [("alignment", "Abs", 0, True)],
    "DataCopy(a, x, 9);": [("alignment", "DataCopy", 0, False)],
    "Add(a, a, b, 8, 256 + n, {1, 1, 1, 0, 0, 0});": [("limit", "Add", 1, False)],
    "DataCopyPad(a, x, {1, 4, 0, 0, 0}, {true, 8, 8, 0});": [],
    "DataCopyPad(a, x, {1, 4, 0, 0, 0}, {true, 9, 0, 0});": [("limit", "DataCopyPad", 4, False)],
    "DataCopyPad(a, x, {1, 4, 0, 0, 0}, {true, 0, 20, 0});": [("limit", "DataCopyPad", 48, False)],
    "Compare(bits, a, a, CMPMODE::LT, 64);": [],
    "Compare(bits, a, a, CMPMODE::LT, 40);": [("alignment", "Compare", 0, False)],
    "ReduceSum(a, a, b[1016], 1024); ReduceMax(a, a, b[992], 1024);": [],
    "ReduceSum(a, a, b[1016], 64, 16, 8);": [("buffer", "ReduceSum", 32, True)],
    "ReduceMax(a, a, b[1016], 1024);": [("buffer", "ReduceMax", 96, True)],
    "Abs(a, b, 65, 1, {});": [("limit", "Abs", 1, False)],
    "DataCopyPad(a, x, {4096, 0, 0, 0, 0}, {false, 0, 0, 0});": [
        ("limit", "DataCopyPad", 1, False)
    ],
    "pipe.InitBuffer(queue, 1, 32); queue.AllocTensor<float>(); queue.AllocTensor<float>();": [
        ("queue", "AllocTensor", 0, False)
    ],
    "pipe.InitBuffer(queue, 1, 32); queue.DeQue<float>();": [("queue", "DeQue", 0, False)],
    "if (core) SyncAll();": [("queue", "SyncAll", 0, False)],
    # Reading a value does not make a fault the data's.
    "x.GetValue(0); put(1000, 30);": [("tensor", "y", 24, True)],
}

DATA = "its kernel does work that depends on tensor data"
UNCOUNTED = {
    "if (x.GetValue(0) > 0) Abs(a, a, 8);": DATA,
    "if (x.GetValue(0) == 0) Abs(a, a, 8);": DATA,
    "if (x.GetValue(0) != 0) put(0, 8);": DATA,
    "if (a.GetValue(0) < a.GetValue(1)) Abs(a, a, 8);": DATA,
    "put(i.GetValue(0), 1);": DATA,
    "a.SetValue(i.GetValue(0), 1);": DATA,
    "i.SetValue(0, 8); Abs(i, i, 8); Abs(a, a, i.GetValue(0));": DATA,
    "Abs(a, a, *(__ubuf__ int32_t*)i.GetPhyAddr());": DATA,
    "a.SetValue(0, 8 / (i.GetValue(0) - 1));": DATA,
    "uint64_t kept; GatherMask(a, a, i, true, 64, {1, 1, 8, 8}, kept); put(0, kept);": DATA,
    "Abs(a, a, 8 * *ListTensorDesc(list).GetDataPtr<float>(0));": DATA,
    "put(0, *(__gm__ float*)input);": (
        "its kernel reaches x through a raw pointer, which is not counted"
    ),
    "TBuf<TPosition::A1> l1; pipe.InitBuffer(l1, 32);": "its kernel uses the cube",
    "CrossCoreWaitFlag(3);": "its kernel uses the cube",
}

DIVIDES = "x.GetValue(0); put(0, m / n);"
LOOPS = "for (int64_t at = 0; at < 8; at += n) Abs(a, a, 8);"
POLLS = "while (w.GetValue(0) != 2) continue;"
LISTED = """
    ListTensorDesc tensors(list);
    for (uint32_t index = 0; index < tensors.GetSize(); ++index) {
        uint64_t shape[2];
        TensorDesc<float> tensor;
        tensor.SetShapeAddr(shape);
        tensors.GetDesc(tensor, index);
        DataCopy(tensor.GetDataObj(), a, tensor.GetShape(tensor.GetDim() - 1));
    }"""
CLAIMS = "pipe.InitBuffer(third, 1024); DataCopy(w, a, 8);"
SNIPPETS = [*WORK, *VIOLATIONS, *UNCOUNTED, STREAM, SHARES, ROUND_ROBIN, COLUMNS, ROWS]
SNIPPETS += [DIVIDES, LOOPS, POLLS, LISTED, CLAIMS]


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    cases = "\n".join(f"case {n}: {{ {text} break; }}" for n, text in enumerate(SNIPPETS))
    inputs = parameter("x"), parameter("sizes", dtypes=("int32",)), parameter("list", "dynamic")
    folder = tmp_path_factory.mktemp("counts") / "scale_rows"
    return kernel_of(folder, {"scale_rows.cpp": SOURCE % cases}, inputs)


@pytest.fixture
def count(kernel):
    return lambda *given, **named: kernel.counts([launch(*given, **named)], 60)[0]


def launch(snippet, m=0, n=0, size=1024, **plan):
    tensors = (
        (Tensor((size,), "float32"),),
        (Tensor((2,), "int32", values=(16, 40)),),
        (Tensor((3, 8), "float32"), Tensor((16,), "float32")),
    )
    plan = {"workspace_bytes": (16 << 20) + 1024, **plan}
    return job((SNIPPETS.index(snippet), m, n), size=size, inputs=tensors, **plan)


@pytest.mark.parametrize("snippet", WORK)
def test_work(count, snippet):
    counted = count(snippet)
    assert (counted.work, counted.violations) == (Work(**{"cores": 1, **WORK[snippet]}), ())


@pytest.mark.parametrize("snippet", VIOLATIONS)
def test_violations(count, snippet):
    assert [each[:4] for each in count(snippet, block_dim=2).violations] == VIOLATIONS[snippet]


@pytest.mark.parametrize("snippet", UNCOUNTED)
def test_work_that_cannot_be_known_is_not_guessed(count, snippet):
    assert count(snippet) == Uncounted(UNCOUNTED[snippet])


def test_signs_of_a_wrong_result_count_only_where_the_current_plan_has_none(tmp_path):
    start, end = "DataCopy(a, x, 1024); ", "; Add(b, b, a, 1024); DataCopy(y, b, 1024)"
    whole, wrapped, padded, overlapping = snippets = [
        f"{start}Muls(b, a, 3.0f, 64, uint8_t(16), {{1, 1, 8, 8}}){end}",
        f"{start}Muls(b, a, 3.0f, 64, uint8_t(256 + 8), {{1, 1, 8, 8}}){end}",
        f"{start}Muls(b, a, 3.0f, 1000){end}",
        f"{start}Adds(a[256], a, 1.0f, 512); Abs(b, a, 1024){end}",
    ]
    counts = counts_of(tmp_path, "a2", snippets)
    causes = {text: unsafe(count, counts[whole], PLATFORM) for text, count in counts.items()}
    assert causes == {
        whole: None,
        wrapped: "DataCopy copies out 2048 bytes of the UB that were never computed",
        padded: None,
        overlapping: "Adds writes over a part of its own operand",
    }
    assert not any(unsafe(count, count, PLATFORM) for count in counts.values())


def test_a_tiling_limits_the_ub_and_the_workspace(count):
    counted = count(CLAIMS, settings=(("local_memory_bytes", 9000),), workspace_bytes=16 << 20)
    assert [each.cause for each in counted.violations] == [
        "it writes 32 bytes past the end of the workspace, which has 0",
        "it needs 9216 bytes of a UB of 9000",
    ]
    assert counted.written == {}


def test_copies_through_a_queue_of_one_buffer_are_counted_apart(count):
    one, two = count(STREAM, m=1), count(STREAM, m=2)
    assert (one.queue_depths, one.work.single_buffered_bytes) == ((1,), 4096)
    assert (two.queue_depths, two.work) == ((2,), one.work._replace(single_buffered_bytes=0))


def test_written_bytes_are_a_set(count):
    columns = count(COLUMNS, n=8).written
    assert columns["y"][0] == 64 * 8 * 4
    assert count(ROWS, n=8, block_dim=3).written == columns
    shifted = count(ROWS, m=1, n=8).written
    assert shifted["y"][0] == columns["y"][0]
    assert shifted != columns
    assert count(COLUMNS, n=16).written == count(ROWS, n=20).written  # overlaps, and overruns


def test_the_tensors_of_a_list_are_apart(count):
    written = count(LISTED).written
    assert {name: size for name, (size, _) in written.items()} == {"list[0]": 32, "list[1]": 64}


def test_a_long_launch_adds_up_as_if_every_core_had_run(count):
    size = 100_000_000
    whole = count(SHARES, m=size, n=1024, size=size)
    shared = count(SHARES, m=2_083_400, n=64, size=size, block_dim=48)
    assert shared.written == whole.written
    assert shared.written["y"][0] == shared.work.bytes == 4 * size
    assert (shared.work.core_bytes, shared.work.transfers) == (4 * 2_083_400, 32554)
    idle = count(SHARES, m=3_000_000, n=64, size=size, block_dim=48)  # from core 34 on
    assert (idle.written, idle.work.bytes) == (whole.written, 4 * size)
    assert count(SHARES, m=2_083_000, n=64, size=size, block_dim=48).work.bytes == 4 * 99_984_000


@pytest.mark.parametrize("more", [0, 1, 17, 47])
def test_cores_that_take_turns_at_tiles(count, more):
    counted = count(ROUND_ROBIN, m=more, size=10**7, block_dim=48)
    assert counted.written["y"][0] == counted.work.bytes == 32 * (48 * 20000 + more)


def test_a_crash_is_the_plans_fault(count):
    assert isinstance(count(DIVIDES, m=8, n=1), Count)
    assert count(DIVIDES, m=8) == Failure("crash", "divided by zero")


def test_waiting_for_another_core_is_no_loop(count):
    assert "waits for one to change" in count(POLLS).cause


def test_a_loop_costs_that_plan_alone(kernel):
    looping, ending = kernel.counts([launch(LOOPS), launch(LOOPS, n=8)], 0.2)
    assert (looping.kind, ending.work.vector_calls) == ("timeout", 1)
