"""The model's terms, and what is known of them before any timing is fitted."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from math import inf, log
from typing import Any, NamedTuple

from tuner.errors import InputError
from tuner.records import Fields

Values = Mapping[str, float]
"""Terms by name."""

TERM_DESCRIPTIONS = {
    "launch_us": "the cost of a kernel launch",
    "core_cycles": "the cost of starting a core",
    "setup_cycles": "the kernel's set-up time",
    "extra_block_us": "the cost of each block beyond the core count",
    "transfer_cycles": "the fixed cost of a transfer",
    "stall_cycles": "the wait for a transfer that has only one buffer",
    "scalar_access_cycles": "the cost of a scalar access to the UB",
    "core_gb_s": "one core's memory bandwidth",
    "gm_share": "the usable share of memory bandwidth",
    "l2_share": "the usable share of the L2 cache",
    "l2_miss": "the L2 miss rate",
    "uncached_loss": "the slowdown once data leave the cache",
    "vector_factor": "the speed of vector instructions",
    "simt_element_us": "the cost of an element in a SIMT thread",
    "barrier_us": "the cost of a pipe barrier",
    "scalar_read_cycles": "the cost of a scalar read",
    "sync_us": "the cost of a core sync",
    "sync_core_us": "the cost that each core adds to a sync",
    "ub_atomic_us": "the cost of an atomic add in the UB",
    "gm_atomic_us": "the cost of an atomic add in global memory",
    "atomic_mb_us": "the cost of atomic copies",
    "straggle": "the wait for the slowest core",
}


class Chip(NamedTuple):
    """What the model reads of a platform."""

    cores: float
    mhz: float
    l2_mib: float
    gm_gb_s: float


class Terms(NamedTuple):
    """The model's coefficients. docs/method/cost-model.md says what each is the cost of."""

    core_gb_s: float
    gm_share: float
    launch_us: float = 0
    core_cycles: float = 0
    setup_cycles: float = 0
    extra_block_us: float = 0
    transfer_cycles: float = 0
    l2_share: float = 0
    l2_miss: float = 0
    uncached_loss: float = 0
    vector_factor: float = 0
    simt_element_us: float = 0
    barrier_us: float = 0
    scalar_read_cycles: float = 0
    sync_us: float = 0
    sync_core_us: float = 0
    ub_atomic_us: float = 0
    gm_atomic_us: float = 0
    atomic_mb_us: float = 0
    straggle: float = 0
    stall_cycles: float = 0
    scalar_access_cycles: float = 0


class Prior(NamedTuple):
    """One line of terms.toml."""

    start: float
    spread: float = 0
    family: float = 0
    project: float = 0
    kernel: float = 0
    range: tuple[float, float] | None = None
    optional: bool = False


def family_of(platform: Fields) -> str:
    family = str(platform.get("family", "cpu" if "cpus" in platform else "a2"))
    if family not in families():
        raise InputError(
            f"the cost model has no terms for the family {family!r}; to borrow another's, "
            f"set the platform's `family` to one of {', '.join(families())}"
        )
    return family


def chip_of(platform: Fields) -> Chip:
    family, facts = family_of(platform), {}
    for name, usual in families()[family]["chip"].items():
        facts[name] = value = platform.get(name, usual)
        if name in platform and not (isinstance(value, int | float) and 0 < value < inf):
            raise InputError(f"the platform's `{name}` should be a positive number, not {value!r}")
    cores = platform.get("cpus" if family == "cpu" else "vector_cores")
    return Chip(max(cores, 1) if isinstance(cores, int) else inf, **facts)


@cache
def priors_of(family: str) -> Mapping[str, Prior]:
    priors = {}
    for name, line in families()[family]["terms"].items():
        if bounds := line.get("range"):  # its ends are two standard deviations out
            line = line | {"range": tuple(bounds), "spread": log(bounds[1] / bounds[0]) / 4}
        priors[name] = Prior(**line)
    return priors


@cache
def families() -> Mapping[str, Any]:
    text = files("tuner.cost").joinpath("terms.toml").read_text(encoding="utf-8")
    kinds = (table for table in tomllib.loads(text).values() if isinstance(table, dict))
    return {family: kind for kind in kinds for family in kind["families"]}


def term_text(term: str, unmeasured: bool) -> str:
    """For a reader who does not know the model."""
    name = f"{TERM_DESCRIPTIONS[term]} ({term})" if term in TERM_DESCRIPTIONS else term
    return f"{name}, which has never been measured" if unmeasured else name
