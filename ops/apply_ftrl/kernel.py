"""What the ApplyFtrl kernel does with a plan."""

from tuner import Launch, Work

from .tiling import Plan, Platform, Workload, ceil_div

INTERFACE = 1
KERNEL_NAME = "ApplyFtrl"
CHIPS = ("ascend910b",)

# The structure in which the C++ sends a plan to the kernel.
TILING_DATA = {
    "total_elements": "int64_t",
    "block_factor": "int64_t",
    "ub_factor": "int64_t",
}

# The kernel's own figures. They do not follow the tiling's constants, which only budget for them.
_SELECT_BYTES = 8192
_COMPARE_ELEMENTS = 64
_TENSORS = 7  # var, accum, linear and grad in; the first three out
_OUTPUTS = 3
_SCALARS = 4  # lr, l1, l2 and lr_power
_LIGHT_CALLS = 23  # with l1 set; 8 fewer where it is 0, which a workload does not say
_HEAVY_CALLS = 5  # two Ln, two Exp and a Div


def unsafe(plan: Plan, workload: Workload, platform: Platform) -> str | None:
    if plan.total_elements == 0:
        return None
    need = _SELECT_BYTES + plan.ub_factor * (81 if workload.dtype == "float32" else 69)
    if workload.dtype == "bfloat16":
        need += 64
    if need > platform.ub_bytes:
        return f"a tile overflows the UB: it needs {need} bytes of {platform.ub_bytes}"
    if plan.ub_factor % _COMPARE_ELEMENTS:
        return f"a tile is not a multiple of {_COMPARE_ELEMENTS} elements"
    last_share = plan.total_elements - (plan.block_dim - 1) * plan.block_factor
    if not 0 < last_share <= plan.block_factor:
        return "the cores' shares do not cover every element once"
    return None


def work(plan: Plan, workload: Workload, platform: Platform) -> Work:
    if plan.total_elements == 0:
        return Work(cores=1)
    width, casts = (4, 0) if workload.dtype == "float32" else (2, 4)
    share = min(plan.block_factor, plan.total_elements)
    tiles = ceil_div(share, plan.ub_factor)
    padded = ceil_div(share, _COMPARE_ELEMENTS) * _COMPARE_ELEMENTS
    fills = 4 if padded != share else 0
    # A bfloat16 scalar cannot be read directly: it takes a copy, a cast and two barriers.
    staged = _SCALARS if workload.dtype == "bfloat16" else 0
    return Work(
        cores=plan.block_dim,
        bytes=_TENSORS * width * plan.total_elements,
        written_bytes=_OUTPUTS * width * plan.total_elements,
        core_bytes=_TENSORS * width * share,
        transfers=_TENSORS * tiles + staged,
        vector_calls=(_LIGHT_CALLS + _HEAVY_CALLS + casts) * tiles + fills + staged,
        light_elements=(_LIGHT_CALLS + casts) * padded,
        heavy_elements=_HEAVY_CALLS * padded,
        scalar_reads=_SCALARS - staged,
        barriers=2 * staged,
    )


def workload_of(launch: Launch) -> Workload:
    var, *others = launch.inputs[:4]  # then accum, linear and grad; the rest are scalars
    shapes = (None if each.shape == var.shape else each.shape for each in others)
    return Workload(var.shape, var.dtype or "unknown", *shapes)
