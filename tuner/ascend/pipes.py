"""Read PipeUtilization.csv: how one launch kept each pipe of each core busy."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from tuner.errors import InputError
from tuner.io.header import fold, has_header
from tuner.io.tables import parse_table


@dataclass(frozen=True)
class Core:
    block: str
    sub_block: str  # such as `vector0`
    time_us: float | None
    busy: Mapping[str, float]  # the share of that time, by pipe, such as `aiv_mte2`


def is_pipe_table(text: str) -> bool:
    return has_header(text, "subblockid") and has_header(text, "ai[cv]scalarratio")


def parse_pipes(file: Path, text: str) -> list[Core]:
    table = parse_table(file, text, r"ai[cv](timeus|\w+ratio)", "aiv_time(us) or aic_time(us)")
    found = table.find(["block_id", "sub_block_id", "aic_time(us)", "aiv_time(us)"])
    if not {"block_id", "sub_block_id"} <= found.keys():
        raise InputError(f"{file}: it lacks the column block_id or sub_block_id")
    table.numbers(found["block_id"])  # refuses a row of totals, which is no core
    times = [table.numbers(column) for name, column in found.items() if "time" in name]
    ratios = {
        "_".join(pipe.groups()): table.numbers(column)
        for column, name in enumerate(table.names)
        if (pipe := re.fullmatch(r"(ai[cv])(\w+)ratio", fold(name)))
    }
    return [
        Core(
            block=block,
            sub_block=table.columns[found["sub_block_id"]][row],
            time_us=max((us[row] for us in times if math.isfinite(us[row])), default=None),
            busy={pipe: ratio[row] for pipe, ratio in ratios.items() if math.isfinite(ratio[row])},
        )
        for row, block in enumerate(table.columns[found["block_id"]])
        if block  # a row of units has none
    ]


def busiest(cores: Iterable[Core]) -> dict[str, float]:
    """Each pipe's mean share over the cores that have it, the largest first."""
    shares = defaultdict(list)
    for core in cores:
        for pipe, share in core.busy.items():
            shares[pipe].append(share)
    means = {pipe: mean(pipe_shares) for pipe, pipe_shares in shares.items()}
    return dict(sorted(means.items(), key=lambda item: -item[1]))
