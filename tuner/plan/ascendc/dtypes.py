"""The dtypes that a kernel can be built for, and the sizes of tensors."""

from math import prod
from typing import NamedTuple

from tuner.plan.ascendc.records import Tensor, Tensors


class Dtype(NamedTuple):
    type: str  # in a kernel's C++
    code: str  # the macro for its number
    bits: int


_WIDTHS = (8, 16, 32, 64)
DTYPES = {
    **{f"int{bits}": Dtype(f"int{bits}_t", f"DT_INT{bits}", bits) for bits in _WIDTHS},
    **{f"uint{bits}": Dtype(f"uint{bits}_t", f"DT_UINT{bits}", bits) for bits in _WIDTHS},
    "bool": Dtype("bool", "DT_BOOL", 8),
    "uint1": Dtype("uint8_t", "DT_UINT1", 1),
    "int4": Dtype("int4b_t", "DT_INT4", 4),
    "float16": Dtype("half", "DT_FLOAT16", 16),
    "bfloat16": Dtype("bfloat16_t", "DT_BF16", 16),
    "float32": Dtype("float", "DT_FLOAT", 32),
    "float64": Dtype("double", "DT_DOUBLE", 64),
    "complex32": Dtype("complex32", "DT_COMPLEX32", 32),
    "complex64": Dtype("complex64", "DT_COMPLEX64", 64),
    "hifloat8": Dtype("hifloat8_t", "DT_HIFLOAT8", 8),
    "float8_e5m2": Dtype("fp8_e5m2_t", "DT_FLOAT8_E5M2", 8),
    "float8_e4m3fn": Dtype("fp8_e4m3fn_t", "DT_FLOAT8_E4M3FN", 8),
    "float8_e8m0": Dtype("fp8_e8m0_t", "DT_FLOAT8_E8M0", 8),
    "float4_e2m1": Dtype("fp4x2_e2m1_t", "DT_FLOAT4_E2M1", 4),
    "float4_e1m2": Dtype("fp4x2_e1m2_t", "DT_FLOAT4_E1M2", 4),
}


def bits_of(dtype: str) -> int:
    """A dtype that no kernel is built for counts as a word."""
    return DTYPES[dtype].bits if dtype in DTYPES else 32


def bytes_of(tensor: Tensor) -> int:
    return -(-prod(tensor.shape) * bits_of(tensor.dtype) // 8)


def bytes_in(tensors: Tensors) -> int:
    """About the size of them all. A length that depends on data is -1, and counts as 1."""
    return sum(abs(prod(t.shape)) * bits_of(t.dtype) for own in tensors for t in own) // 8
