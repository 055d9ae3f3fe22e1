"""From a workload's fields to a call, by the operator's definition."""

import re

import pytest

from tuner import InputError
from tuner.plan.ascendc.defaults import Defaults
from tuner.plan.ascendc.platforms import PlatformFields
from tuner.plan.ascendc.records import Attribute, Config, Definition, Parameter, Tensor
from tuner.plan.ascendc.workloads import WorkloadFields
from tuner.values import values_text

FLOATS = ("float32", "float16", "float16")


def parameter(name, dtypes=FLOATS, kind="required"):
    return Parameter(name, kind, dtypes, ("ND",) * 3)


CONFIG = Config(
    (
        parameter("x"),
        parameter("indices", ("int32", "int32", "int64")),
        parameter("bias", kind="optional"),
        parameter("parts", kind="dynamic"),
    ),
    (parameter("y"), parameter("mean", ("float32",) * 3)),
    {},
)
ATTRIBUTES = (
    Attribute("axis", "int", -1),
    Attribute("scale", "float", 1.0),
    Attribute("pads", "list_int", (0, 0)),
    Attribute("mode", "string", "a"),
)
DEFINITION = Definition("Pick", ATTRIBUTES, {"ascend910b": CONFIG, "ascend910_95": CONFIG})
WORKLOADS, PLATFORMS = WorkloadFields(DEFINITION), PlatformFields(DEFINITION)
ONE = {"shape": [1]}


def call_of(**fields):
    return Defaults(DEFINITION).call(WORKLOADS.check(fields), PLATFORMS.record(None, {}))


def test_one_tensor_stands_for_every_required_input_in_the_dtype_that_each_takes():
    call = call_of(shape=[4, 8], dtype="float16")
    half = (Tensor((4, 8), "float16"),)
    assert call.inputs == (half, (Tensor((4, 8), "int32"),), (), half)
    assert call.outputs == (half, (Tensor((4, 8), "float32"),)) and call.infers_outputs
    assert call.attributes == (-1, 1.0, (0, 0), "a")


def test_listed_inputs_may_be_absent_or_lists_and_take_the_dtypes_that_go_together():
    indices = {"shape": [2], "dtype": "int64", "values": [3, 1]}
    fields = {"inputs": [{"shape": [9]}, indices, {}, [ONE, ONE]], "attrs": {"scale": 2}}
    call = call_of(**fields)
    assert [len(own) for own in call.inputs] == [1, 1, 0, 2]
    assert call.inputs[0] == (Tensor((9,), "float16"),) and call.inputs[1][0].values == (3, 1)
    assert call.attributes[1] == 2.0 and hash(call)
    shown = WORKLOADS.shown(WORKLOADS.check(fields))
    assert values_text(shown) == "x=9 indices=(3,1) parts=(1;1) dtype=int64 scale=2.0"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "give either `shape` and `dtype`, or `inputs`"),
        ({"shape": [1], "inputs": [ONE]}, "give either"),
        ({"dtype": "float16"}, "shape: missing"),
        ({"shape": 4}, "shape: should be a list"),
        ({"shape": [4, -1]}, "shape[#2]: should be greater than or equal to 0"),
        ({"shape": [1.5]}, "shape[#1]: should be a valid integer"),
        ({"shape": [1], "dtype": "fp16"}, "Pick takes float32, float16 as x on ascend910b"),
        ({"inputs": ONE}, "inputs: should be a list of tensors"),
        ({"inputs": [ONE]}, "inputs[#2]: missing; the operator has x, indices, bias, parts"),
        ({"inputs": [ONE] * 5}, "inputs: there are 5"),
        ({"inputs": [[ONE, ONE], ONE]}, "inputs[#1]: x is one tensor, not a list"),
        ({"inputs": [ONE, {"shap": [1]}]}, "inputs[#2]: unknown key 'shap'; did you mean"),
        ({"inputs": [ONE, 3]}, "inputs[#2]: should be a table"),
        ({"inputs": [ONE | {"values": [1, 2]}]}, "inputs[#1].values: there are 2"),
        ({"inputs": [ONE | {"values": ["a"]}]}, "values: should be a flat list of numbers"),
        ({"shape": [1], "attrs": {"axes": 1}}, "unknown attribute 'axes'; did you mean 'axis'"),
        ({"shape": [1], "attrs": {"axis": "1"}}, "attrs.axis: should be a valid integer"),
        ({"shape": [1], "attrs": {"pads": [1, True]}}, "attrs.pads[#2]: should be a valid"),
    ],
)
def test_a_bad_workload_is_told_where_and_why(fields, message):
    with pytest.raises(InputError, match=re.escape(message)):
        call_of(**fields)


def test_the_command_line_takes_attributes_by_name_and_tensors_as_toml_or_json():
    texts = {"shape": "4,8", "dtype": "float16", "axis": "1", "pads": "1,2", "mode": "7"}
    attrs = {"axis": 1, "pads": [1, 2], "mode": "7"}
    assert WORKLOADS.parse(texts) == {"shape": [4, 8], "dtype": "float16", "attrs": attrs}
    for text in ("[{shape=[1]}]", '[{"shape": [1]}]', "{shape=[1]}"):
        assert WORKLOADS.parse({"inputs": text}) == {"inputs": [ONE]}


def test_a_soc_finds_its_chip_under_any_of_that_chips_names():
    platform = PLATFORMS.record("ascend950dt_9571", {"vector_cores": 3})
    assert (platform.chip, platform.family, platform.vector_cores) == ("ascend910_95", "950", 3)
    with pytest.raises(InputError, match="ascend910b, ascend910_95, not for ascend910_9391"):
        PLATFORMS.record("ascend910_9391", {})
