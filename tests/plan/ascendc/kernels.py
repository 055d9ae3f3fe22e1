"""Count small kernels under plans that are written by hand, so that no host code is built."""

import struct

from tuner.plan.ascendc.kernel import Kernel
from tuner.plan.ascendc.records import (
    Call,
    Config,
    Definition,
    HostPlan,
    Layouts,
    Parameter,
    Platform,
    Tensor,
)
from tuner.plan.cpp.trees import Trees

PLATFORM = Platform(
    soc="ascend910b1",
    chip="ascend910b",
    family="a2",
    vector_cores=48,
    cube_cores=24,
    ub_bytes=196352,
    l2_bytes=192 << 20,
)
NO_LAYOUTS = Layouts({}, {})


def parameter(name, kind="required", dtypes=("float32", "float16")):
    return Parameter(name, kind, dtypes, ("ND",) * len(dtypes))


def kernel_of(folder, files, inputs=None, outputs=None, options=None):
    """The kernel of an operator ScaleRows, whose op_kernel/ has these files."""
    for name, text in files.items():
        (file := folder / "op_kernel" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    (folder / "op_host").mkdir(exist_ok=True)
    config = Config(inputs or (parameter("x"),), outputs or (parameter("y"),), options or {})
    definition = Definition("ScaleRows", (), {PLATFORM.chip: config})
    return Kernel(Trees(folder), definition, PLATFORM.chip, PLATFORM.family)


def job(numbers=(0,), *, size=1024, dtype="float32", inputs=None, outputs=None, **changes):
    """`numbers` are the tiling data, of 64 bits each. `changes` are to the plan."""
    one = ((Tensor((size,), dtype),),)
    call = Call(PLATFORM, inputs or one, outputs or one, (), False)
    data = struct.pack(f"<{len(numbers)}q", *numbers).hex()
    values, layouts = changes.pop("values", {}), changes.pop("layouts", NO_LAYOUTS)
    return values, layouts, call, HostPlan(1, 0, 0, data, call.outputs, (), "")._replace(**changes)
