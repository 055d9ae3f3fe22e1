"""Parse the output of `npu-smi`, whose layout differs by family and by version."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

_MAPPING_COLUMNS = r"NPU ID|Slot ID|Chip ID|Chip Logic ID|Chip Phy-ID|Chip Name|\S+(?: \S+)*"
_MAX_LINE = 400  # characters of a line that are read; a real one has under 150


class Address(NamedTuple):
    """How npu-smi names a chip. The runtime has its own ids."""

    npu: int
    chip: int


class Process(NamedTuple):
    pid: int
    name: str
    memory_mb: int | None


@dataclass(frozen=True)
class ChipStatus:
    address: Address
    name: str
    health: str
    number: int | None  # the Phy-ID on A3, and the Device on 310P
    used_mb: int | None
    total_mb: int | None
    processes: tuple[Process, ...] | None  # None where there is no table of them


def parse_info(text: str) -> list[ChipStatus]:
    """The chips of `npu-smi info`."""
    rows = [
        [cell.strip() for cell in line.strip().removesuffix("|").split("|")[1:]]
        for line in _lines(text)
        if line.lstrip().startswith("|")
    ]
    split = next((n for n, row in enumerate(rows) if "process id" in map(str.lower, row)), None)
    processes = None if split is None else _processes(rows[split + 1 :])
    return list(_chips(rows[:split], processes))


def _lines(text: str) -> list[str]:
    return [line[:_MAX_LINE] for line in text.splitlines()]


def _chips(
    rows: Sequence[list[str]], processes: Mapping[Address, list[Process]] | None
) -> Iterator[ChipStatus]:
    for first, second in pairwise(row for row in rows if len(row) >= 3):
        # The last two cells are health and figures. On 950, the id and the name are two more.
        named = re.fullmatch(r"(\d+)\s+(.*[A-Za-z].*|\d{3,})", " ".join(first[:-2]))
        ids = " ".join(second[:-2]).split()
        if not (named and all(word.isdecimal() for word in ids)) or ":" in first[-2]:
            continue
        address = Address(int(named[1]), int(ids[0]) if ids else 0)
        # HBM comes last where there is any, and then the other memory reads 0 / 0.
        pairs = re.findall(r"(\d+)\s*/\s*(\d+)", second[-1])
        used, total = map(int, pairs[-1]) if pairs else (None, None)
        yield ChipStatus(
            address=address,
            name=named[2],
            health=first[-2],
            number=int(ids[1]) if len(ids) > 1 else None,
            used_mb=used,
            total_mb=total,
            processes=None if processes is None else tuple(processes.get(address, ())),
        )


def _processes(rows: Sequence[list[str]]) -> Mapping[Address, list[Process]]:
    found = defaultdict(list)
    for row in rows:
        if match := re.match(r"(\d+)(?:\s+(\d+))?\|(\d+)\|([^|]*)\|(\d+)?", "|".join(row)):
            npu, chip, pid, name, memory = match.groups()
            process = Process(int(pid), name, int(memory) if memory else None)
            found[Address(int(npu), int(chip or 0))].append(process)
    return found


def parse_mapping(text: str) -> dict[Address, int]:
    """The logical id of each chip in `npu-smi info -m`. An Mcu has none, and is left out."""
    names: list[str] = []
    mapping = {}
    for line in _lines(text.replace("|", " ")):
        if "NPU ID" in line:
            names = re.findall(_MAPPING_COLUMNS, line)
            continue
        row = dict(zip(names, line.split(), strict=False))  # only the last column holds spaces
        npu, chip = row.get("NPU ID", ""), row.get("Chip ID", "0")
        logical = row.get("Chip Logic ID", npu)  # 950 has no such column
        if all(cell.isdecimal() for cell in (npu, chip, logical)) and "mcu" not in line.lower():
            mapping[Address(int(npu), int(chip))] = int(logical)
    return mapping


def soc_of_name(name: str) -> str | None:
    """The SoC that a chip's name gives. `Ascend910` and `Ascend950PR` each stand for several."""
    model = re.sub(r"\s|^ascend", "", name.strip().lower())
    whole = re.fullmatch(r"\d{3}[a-z]+\d[\w-]*|\d{3}[a-z]*_\w+", model)
    return f"ascend{model}" if whole else None


def parse_board(text: str) -> str | None:
    """The SoC in `npu-smi info -t board`."""
    pairs = (line.partition(":") for line in _lines(text))
    fields = {name.strip(): value.strip() for name, _, value in pairs}
    chip, variant = fields.get("Chip Name", ""), fields.get("NPU Name", "")
    if variant[:1].isdecimal():
        return soc_of_name(chip) or soc_of_name(f"{chip}_{variant}")
    return soc_of_name(chip)
