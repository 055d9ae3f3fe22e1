"""Finding a kernel's entry, and building it for each style of tiling data and key."""

import pytest

from tests.plan.ascendc.kernels import job, kernel_of, parameter
from tuner.plan.ascendc.records import Layouts, Member, Structure, Tensor, Uncounted

# Each kernel shows what it was built with by the number of barriers that it passes.
HEAD = """#include "kernel_operator.h"
inline void Show(int64_t number) { while (number--) AscendC::PipeBarrier<PIPE_ALL>(); }
#define ADDRESSES GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling
"""


def plain(name, body=""):
    return f'{HEAD}extern "C" __global__ __aicore__ void {name}(ADDRESSES) {{ {body} }}\n'


def shown(kernel, *jobs):
    return [
        getattr(count, "cause", None) or count.work.barriers for count in kernel.counts(jobs, 60)
    ]


@pytest.mark.parametrize(
    ("files", "options", "found"),
    [
        ({"scale_rows.cpp": "scale_rows", "shift.cpp": "shift"}, {}, "scale_rows.cpp"),
        (
            {"scale_rows.cpp": "scale_rows", "arch35/scale_rows.cpp": "scale_rows"},
            {},
            "scale_rows.cpp",
        ),
        (
            {"scale_rows.cpp": "scale_rows", "arch22/scale_rows.cpp": "scale_rows"},
            {},
            "arch22/scale_rows.cpp",
        ),
        (
            {"scale_rows.cpp": "scale_rows", "fast.cpp": "scale_rows"},
            {"opFile.value": "fast"},
            "fast.cpp",
        ),
        ({"a.cpp": "shift", "b.cpp": "scale_rows"}, {}, "b.cpp"),
        ({"a.cpp": "shift", "b.cpp": "scale"}, {"opInterface.value": "shift"}, "a.cpp"),
    ],
)
def test_the_definition_picks_the_file(tmp_path, files, options, found):
    sources = {file: plain(function) for file, function in files.items()}
    assert [*kernel_of(tmp_path, sources, options=options).files] == [
        tmp_path / "op_kernel" / found
    ]


def test_no_kernel(tmp_path):
    kernel = kernel_of(tmp_path, {"shift.cpp": plain("shift")})
    assert kernel.files == {}
    assert shown(kernel, job()) == ["no source in op_kernel/ has a kernel for ascend910b"]


def test_a_compile_error_names_its_place(tmp_path):
    kernel = kernel_of(tmp_path, {"scale_rows.cpp": plain("scale_rows", "\nWarp(x);")})
    [count] = kernel.counts([job()], 60)
    assert isinstance(count, Uncounted)
    assert f"{tmp_path}/op_kernel/scale_rows.cpp:5: " in count.cause
    assert "Warp" in count.cause
    assert "\n" not in count.cause


def test_an_entry_that_does_not_fit_its_definition(tmp_path):
    inputs = parameter("x"), parameter("bias", "optional")
    kernel = kernel_of(tmp_path, {"scale_rows.cpp": plain("scale_rows")}, inputs)
    assert shown(kernel, job(inputs=((Tensor((8,), "float32"),), ()))) == [
        "its kernel takes 4 addresses, but the operator's definition makes 5"
    ]


def test_keys_dtypes_and_data_that_the_host_made_by_macros(tmp_path):
    source = f"""{HEAD}
    template <class T> void Narrow() {{ static_assert(sizeof(T) == 2); Show(2000); }}
    extern "C" __global__ __aicore__ void scale_rows(GM_ADDR bias, ADDRESSES) {{
        GET_TILING_DATA(data, tiling);
        if (TILING_KEY_IS(1) || TILING_KEY_IS(3))
            Show(100 * sizeof(DTYPE_X) + 10 * sizeof(DTYPE_BIAS));
        else if (TILING_KEY_IS(2)) Narrow<DTYPE_X>();
    #if TILING_KEY_VAR == 2 && ORIG_DTYPE_X == DT_FLOAT16 && FORMAT_X == FORMAT_ND
        Show(data.last);
    #else
        Show(data.flag + data.inner.sizes[1] + (bias != nullptr));
    #endif
    }}"""
    structures = {
        "Outer": Structure(
            24, (Member("flag", "uint8_t", 0, None), Member("inner", "Inner", 8, None))
        ),
        "Inner": Structure(16, (Member("sizes", "int64_t", 0, 2),)),
        "ForTwo": Structure(16, (Member("last", "int64_t", 8, None),)),
    }
    layouts = Layouts(structures, {"ScaleRows": "Outer", "ScaleRows_2": "ForTwo"})
    inputs = parameter("bias", "optional", ("int64", "int8")), parameter("x")
    kernel = kernel_of(tmp_path, {"scale_rows.cpp": source}, inputs)

    def launch(key, dtype):
        tensors = (), (Tensor((8,), dtype),)
        return job((1, 7, 4), dtype=dtype, inputs=tensors, tiling_key=key, layouts=layouts)

    jobs = launch(1, "float32"), launch(3, "float16"), launch(2, "float16")
    assert shown(kernel, *jobs) == [485, 215, 2007]


def test_template_arguments_come_from_the_key(tmp_path):
    key = """#include "ascendc/host_api/tiling/template_argument.h"
    namespace rows {
    ASCENDC_TPL_ARGS_DECL(ScaleRows,
        ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT16, ASCENDC_TPL_INPUT(0)),
        ASCENDC_TPL_UINT_DECL(MODE, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 2, 0, 2, 5, 6, 9),
        ASCENDC_TPL_BOOL_DECL(FAST, 0, 1),);
    ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_BOOL_SEL(FAST, 0, 1)));
    struct Data { int64_t rows; };
    }"""
    source = f"""{HEAD}#include "key.h"
    #ifdef FOR_TESTS
    extern "C" __global__ __aicore__ void index(ADDRESSES)
    #else
    template <typename T,  // 类型
              uint32_t MODE = 0, bool FAST = false>
    __global__ __aicore__ void index(ADDRESSES)
    #endif
    {{
        REGISTER_TILING_DEFAULT(rows::Data);
        GET_TILING_DATA(data, tiling);
        Show(1000 * sizeof(T) + 100 * MODE + 10 * FAST + data.rows);
    }}
    void start(ADDRESSES) {{ index<float><<<8, nullptr, nullptr>>>(x, y, workspace, tiling); }}"""
    kernel = kernel_of(tmp_path, {"scale_rows.cpp": source, "key.h": key})
    keys = 0 + (3 << 8), 1 + (5 << 8) + (1 << 12)
    assert shown(kernel, *(job((7,), tiling_key=key) for key in keys)) == [4507, 2917]


def test_a_vector_side_that_leaves_all_to_the_cube(tmp_path):
    source = plain("scale_rows", "\n#ifdef __DAV_C220_CUBE__\nMmad(x, y);\n#endif\n")
    assert shown(kernel_of(tmp_path, {"scale_rows.cpp": source}), job()) == [
        "its kernel uses the cube"
    ]


def test_a_macro_for_the_template_parameters(tmp_path):
    source = f"""{HEAD}
    ASCENDC_TPL_ARGS_DECL(ScaleRows, ASCENDC_TPL_DTYPE_DECL(A, 1), ASCENDC_TPL_BOOL_DECL(B, 1));
    #define PARAMETERS int A, bool B
    template <PARAMETERS> __global__ __aicore__ void scale_rows(ADDRESSES) {{ Show(A + 10 * B); }}
    """
    assert shown(kernel_of(tmp_path, {"scale_rows.cpp": source}), job(tiling_key=259)) == [13]


def test_the_default_tiling_data_may_be_registered_after_its_use(tmp_path):
    body = "GET_TILING_DATA(data, tiling);\nREGISTER_TILING_DEFAULT(Data); assert(data.n, 1);"
    source = "struct Data { long n; };\n" + plain("scale_rows", body + "Show(data.n);")
    kernel = kernel_of(tmp_path, {"scale_rows.cpp": source})
    unbuilt = job((5,), dtype="int16")
    assert shown(kernel, job((5,)), unbuilt) == [5, "no kernel is built for int16 as x"]


def test_a_key_that_the_selection_leaves_out_has_no_kernel(tmp_path):
    source = f"""{HEAD}
    ASCENDC_TPL_ARGS_DECL(ScaleRows, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT16),
                          ASCENDC_TPL_UINT_DECL(DEPTH, 8, ASCENDC_TPL_UI_LIST, 1, 2, 3));
    ASCENDC_TPL_SEL(
        ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT),
                             ASCENDC_TPL_UINT_SEL(DEPTH, ASCENDC_TPL_UI_LIST, 1)),
        ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT16),
                             ASCENDC_TPL_UINT_SEL(DEPTH, ASCENDC_TPL_UI_RANGE, 1, 2, 3U),
                             ASCENDC_TPL_TILING_STRUCT_SEL(Data)));
    template <class T, int DEPTH> __global__ __aicore__ void scale_rows(ADDRESSES) {{}}
    """
    kernel = kernel_of(tmp_path, {"scale_rows.cpp": source})
    counts = kernel.counts([job(tiling_key=key) for key in (0, 1 + (2 << 8), 1)], 60)
    places = [[each.place for each in count.violations] for count in counts]
    assert places == [[], [], ["ASCENDC_TPL_SEL"]]


def test_scalar_loops_are_work_and_rare_values_are_data(tmp_path):
    tests = ["false", "v > 65504", "v != v", "u.GetValue(1) > v", "(int)n.GetValue(0) == -100"]
    body = f"""struct Data {{ long test; }}; GET_TILING_DATA_WITH_STRUCT(Data, data, tiling);
    AscendC::LocalTensor<float> u(AscendC::TPosition::VECCALC, 0, 64);
    const auto n = u.ReinterpretCast<int>();
    const float v = u.GetValue(0);
    const bool results[] = {{{", ".join(tests)}}};
    Show(results[data.test]);
    for (int i = 0; i < 60; ++i) u.SetValue(i, v);"""
    kernel = kernel_of(tmp_path, {"scale_rows.cpp": plain("scale_rows", body)})
    plain_count, *others = kernel.counts([job((n,)) for n in range(len(tests))], 60)
    assert plain_count.work.scalar_accesses == 63
    assert others == [Uncounted("its kernel does work that depends on tensor data")] * 4
