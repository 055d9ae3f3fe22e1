"""The analytic model. It sees a kernel's work and its platform, and never a constant or a plan."""

import tomllib
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from math import ceil, inf

from tuner.errors import InputError
from tuner.records import Fields, Work


@dataclass(frozen=True)
class Terms:
    core_gb_s: float
    fast_gb_s: float
    slow_gb_s: float
    fast_mb: float = 0
    mhz: float = 1000
    cores: float = inf
    launch_us: float = 0
    core_us: float = 0
    extra_block_us: float = 0
    transfer_us: float = 0
    vector_call_cycles: float = 0
    light_element_cycles: float = 0
    heavy_element_cycles: float = 0
    simt_element_us: float = 0
    ub_atomic_us: float = 0
    gm_atomic_us: float = 0
    scalar_read_cycles: float = 0
    barrier_us: float = 0
    sync_us: float = 0
    straggle: float = 0


def terms_for(platform: Fields) -> Terms:
    family = str(platform.get("family", "cpu" if "cpus" in platform else "a2"))
    if family not in _families():
        raise InputError(
            f"the cost model has no terms for the family {family!r}; to borrow another's, "
            f"set the platform's `family` to one of {', '.join(_families())}"
        )
    terms = _families()[family]
    mhz = platform.get("mhz", terms.mhz)
    if not (isinstance(mhz, int | float) and mhz > 0):
        raise InputError(f"the platform's `mhz` should be a positive number, not {mhz!r}")
    cores = platform.get("cpus" if family == "cpu" else "vector_cores")
    return replace(terms, mhz=mhz, cores=max(cores, 1) if isinstance(cores, int) else inf)


def time_us(work: Work, terms: Terms) -> float:
    # Work for more cores than the platform has takes turns on those that it does have.
    cores = min(max(work.cores, 1), terms.cores)
    turns, blocks = max(ceil(work.cores / cores), 1), max(work.blocks, work.cores, 1)
    start = terms.launch_us + terms.core_us * cores + terms.extra_block_us * (blocks - cores)
    waits = turns * (
        terms.scalar_read_cycles * work.scalar_reads / terms.mhz
        + terms.barrier_us * work.barriers
        + terms.sync_us * work.syncs
    )
    core = work.core_bytes / terms.core_gb_s / 1e3 + terms.transfer_us * work.transfers
    limits = _chip_us(work, terms), turns * core, turns * _compute_us(work, terms)
    # The 4-norm is a maximum with a rounded corner: near limits get in each other's way.
    busy: float = sum(limit**4 for limit in limits) ** 0.25
    # Cores do not keep pace, so the launch ends with a wait for part of one block.
    one_block = busy / ceil(blocks / cores) if cores > 1 else 0
    return start + waits + busy + terms.straggle * one_block


def _chip_us(work: Work, terms: Terms) -> float:
    fast_bytes = min(work.bytes, terms.fast_mb * 1e6)
    return (fast_bytes / terms.fast_gb_s + (work.bytes - fast_bytes) / terms.slow_gb_s) / 1e3


def _compute_us(work: Work, terms: Terms) -> float:
    cycles = (
        terms.vector_call_cycles * work.vector_calls
        + terms.light_element_cycles * work.light_elements
        + terms.heavy_element_cycles * work.heavy_elements
    )
    return (
        cycles / terms.mhz
        + terms.simt_element_us * work.simt_elements
        + terms.ub_atomic_us * work.ub_atomics
        + terms.gm_atomic_us * work.gm_atomics
    )


@cache
def _families() -> dict[str, Terms]:
    text = files("tuner.cost").joinpath("terms.toml").read_text(encoding="utf-8")
    families: dict[str, Terms] = {}
    for name, terms in tomllib.loads(text)["families"].items():
        like = terms.pop("like", None)
        families[name] = replace(families[like], **terms) if like else Terms(**terms)
    return families
