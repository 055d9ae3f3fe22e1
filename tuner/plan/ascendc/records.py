"""What passes between an operator's definition, its host tiling and its kernel."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from tuner.records import Fields, Work


class Parameter(NamedTuple):
    """An input or an output. Equal positions in all parameters' dtypes and formats go together."""

    name: str
    kind: Literal["required", "optional", "dynamic"]
    dtypes: tuple[str, ...]  # such as float32
    formats: tuple[str, ...]  # such as ND


class Attribute(NamedTuple):
    name: str
    type: str  # bool, int, float or string; list_ before one of them; or list_list_int
    default: Any  # None if it has none
    required: bool = False


class Config(NamedTuple):
    """The operator as it is registered for one chip."""

    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    options: Mapping[str, str]  # those of ExtendCfgInfo, such as opFile.value


class Definition(NamedTuple):
    type: str  # the name that it is registered under
    attributes: tuple[Attribute, ...]
    configs: Mapping[str, Config]  # by chip, as AddConfig spells it


class Platform(NamedTuple):
    chip: str  # as AddConfig spells it, such as ascend910b
    family: str  # as in the table of SoCs
    vector_cores: int
    cube_cores: int
    ub_bytes: int
    l2_bytes: int
    soc: str = ""  # such as ascend910b1, if it is known


class Tensor(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    format: str = "ND"
    values: tuple[float, ...] | None = None


Tensors = tuple[tuple[Tensor, ...], ...]
"""For each parameter: one tensor, none for an absent optional one, or a dynamic one's list."""


class Call(NamedTuple):
    """A workload on a platform, with every default filled in."""

    platform: Platform
    inputs: Tensors
    outputs: Tensors
    attributes: tuple[Any, ...]  # in the definition's order, with lists as tuples
    infers_outputs: bool  # if so, `outputs` hold only where the operator infers none


class HostPlan(NamedTuple):
    block_dim: int
    tiling_key: int
    workspace_bytes: int
    tiling_data: str  # lower-case hex
    outputs: Tensors
    settings: tuple[tuple[str, int], ...]  # whatever else the tiling set, such as schedule_mode
    structure: str  # the C++ name of the data's type, or empty if it is not known


class Member(NamedTuple):
    """A field of tiling data."""

    name: str
    type: str  # such as int64_t, or the name of another structure
    offset: int
    length: int | None  # of an array


class Structure(NamedTuple):
    size: int
    members: tuple[Member, ...]


class Layouts(NamedTuple):
    """The tiling data that BEGIN_TILING_DATA_DEF made, from which the kernel's is generated."""

    structures: Mapping[str, Structure]
    registered: Mapping[str, str]  # a structure's name for Type, and for Type_<tiling key>


class Violation(NamedTuple):
    """A limit that a kernel broke. One for each kind and place, with the worst excess."""

    kind: Literal["ub", "buffer", "tensor", "alignment", "limit", "queue", "result"]
    place: str  # what stays the same under other plans: a tensor's name, or a call's
    excess: int  # in bytes, for an overrun
    writes: bool
    cause: str


class Count(NamedTuple):
    """What a kernel did under one plan."""

    work: Work
    violations: tuple[Violation, ...]
    written: Fields  # by tensor: how many of its own bytes were written, and a digest of which
    queue_depths: tuple[int, ...]
    doubts: tuple[Violation, ...] = ()  # signs of a wrong result. Some kernels mean to give them


class Uncounted(NamedTuple):
    """Why a kernel's work is not known: it depends on data, uses the cube, does not compile..."""

    cause: str
