"""Find this machine's NPUs, and say which of them may be used."""

import logging
import os
import shutil
import subprocess
import time
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryFile
from typing import IO, Protocol

from tuner.ascend import smi
from tuner.ascend.smi import Address, ChipStatus
from tuner.errors import InputError, TunerError
from tuner.io import limits

VISIBLE = "ASCEND_RT_VISIBLE_DEVICES"

_log = logging.getLogger(__name__)
_POLL_SECONDS = 0.01
_MAX_IDLE_MB = 8192  # an idle chip shows 2 to 5 GB in use


@dataclass(frozen=True)
class Npu:
    id: int  # the logical one, which `aclrtSetDevice` takes while VISIBLE is unset
    soc: str | None
    skipped: str | None
    address: Address


class _Ask(Protocol):
    def __call__(self, *arguments: str) -> str: ...


def discover_npus(environment: Mapping[str, str], timeout: float = 30) -> list[Npu]:
    """List every chip, by rising id. `timeout` is in seconds, for one call of npu-smi."""
    visible = visible_ids(environment.get(VISIBLE))
    ask = _asker(environment, timeout)
    try:
        chips = smi.parse_info(text := ask("info"))
        if not chips:
            raise TunerError(f"`npu-smi info` lists no device: {_summary(text)}")
    except TunerError as error:
        raise TunerError(
            f"{error}. Check that the driver is loaded, and that this user may open /dev/davinci*"
        ) from None

    ids = _logical_ids(chips, ask)
    chips = sorted((chip for chip in chips if chip.address in ids), key=lambda c: ids[c.address])
    socs = _socs(chips, ask)
    return [
        Npu(id_ := ids[c.address], socs[c.address.npu], why_skipped(c, id_, visible), c.address)
        for c in chips
    ]


def raw_answers(environment: Mapping[str, str], timeout: float = 30) -> dict[str, str]:
    """What npu-smi prints for each kind of call that is made of it, or why it did not."""
    answers = {}

    def answer(*arguments: str) -> str:
        try:
            text = _asker(environment, timeout)(*arguments)
        except TunerError as error:
            text = str(error)
        answers[f"npu-smi {' '.join(arguments)}"] = text
        return text

    chips = smi.parse_info(answer("info"))
    answer("info", "-m")
    for arguments in _board_calls(chips[0]) if chips else ():
        answer(*arguments)
    return answers


def visible_ids(setting: str | None) -> frozenset[int] | None:
    """Parse the visible devices' setting. None means no limit; an empty one hides all."""
    if setting is None:
        return None
    words = setting.replace(",", " ").split()
    if not all(word.isdecimal() for word in words) and words != ["-1"]:
        raise InputError(f"{VISIBLE}={setting!r:.60}: it should list logical ids, as in 0,1,3")
    return frozenset(map(int, words))


def why_skipped(chip: ChipStatus, id_: int, visible: Collection[int] | None) -> str | None:
    if visible is not None and id_ not in visible:
        return f"it is not in {VISIBLE}"
    if chip.health.upper() != "OK":
        return f"it is unhealthy: npu-smi says {chip.health or 'nothing of its health'}"
    if chip.processes:
        users = ", ".join(
            f"{process.name or 'a process'} (pid {process.pid})" for process in chip.processes
        )
        return f"it is in use by {users}"
    if (chip.used_mb or 0) > _MAX_IDLE_MB:
        return (
            f"it is in use: {chip.used_mb} of {chip.total_mb} MB are held by a process that "
            "npu-smi does not list, such as one in another container"
        )
    return None


def presumed_ids(chips: Sequence[ChipStatus]) -> dict[Address, int]:
    """Guess logical ids with no mapping: the runtime counts the chips it can open, from 0."""
    ordered = sorted(chips, key=lambda chip: (chip.number or 0, chip.address))
    return {
        chip.address: chip.address.npu if "950" in chip.name else rank
        for rank, chip in enumerate(ordered)
    }


def _logical_ids(chips: Sequence[ChipStatus], ask: _Ask) -> Mapping[Address, int]:
    try:
        mapping = smi.parse_mapping(ask("info", "-m"))
        if not any(chip.address in mapping for chip in chips):
            raise TunerError("`npu-smi info -m` maps none of the chips")
    except TunerError as error:
        _log.warning("%s; logical ids are taken to follow the order of `npu-smi info`", error)
        return presumed_ids(chips)
    for chip in chips:
        if chip.address not in mapping:
            _log.warning("NPU %d chip %d has no logical id, so it cannot be used", *chip.address)
    return mapping


def _socs(chips: Sequence[ChipStatus], ask: _Ask) -> dict[int, str | None]:
    """Find each card's SoC, which its chips share. Calls can take seconds, so they overlap."""
    cards = {chip.address.npu: chip for chip in reversed(chips)}
    with ThreadPoolExecutor(max_workers=8) as threads:
        return dict(zip(cards, threads.map(partial(_soc, ask), cards.values()), strict=True))


def _soc(ask: _Ask, chip: ChipStatus) -> str | None:
    if soc := smi.soc_of_name(chip.name):
        return soc
    for arguments in _board_calls(chip):
        with suppress(TunerError):
            if soc := smi.parse_board(ask(*arguments)):
                return soc
    return None


def _board_calls(chip: ChipStatus) -> list[tuple[str, ...]]:
    card = ("info", "-t", "board", "-i", str(chip.address.npu))
    return [(*card, "-c", str(chip.address.chip)), card]  # 950 refuses -c


def _asker(environment: Mapping[str, str], timeout: float) -> _Ask:
    program = shutil.which("npu-smi", path=environment.get("PATH", os.defpath))
    if program is None:
        raise TunerError(
            "npu-smi is not on PATH. It comes with the Ascend driver, usually in /usr/local/bin "
            "or /usr/local/sbin; in a container, mount it and the driver from the host"
        )
    return partial(_ask, program, environment, timeout)


def _ask(program: str, environment: Mapping[str, str], timeout: float, *arguments: str) -> str:
    called = f"`npu-smi {' '.join(arguments)}`"
    with TemporaryFile() as out, TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                [program, *arguments],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=errors,
            )
        except OSError as error:
            raise TunerError(f"{program} cannot be run: {error.strerror}") from None
        with process:
            try:
                if cause := _wait(process, (out, errors), timeout):
                    raise TunerError(f"{called} {cause}")
            finally:
                process.kill()
        stdout, stderr = (
            os.pread(output.fileno(), limits.SMI_BYTES, 0).decode(errors="replace")
            for output in (out, errors)
        )
    if process.returncode:
        said = _summary(f"{stderr}\n{stdout}")
        raise TunerError(f"{called} failed with status {process.returncode}: {said}")
    return stdout


def _wait(
    process: subprocess.Popen[bytes], outputs: Sequence[IO[bytes]], timeout: float
) -> str | None:
    """Wait for the process to end, or return the time or output limit that it exceeded."""
    end = time.monotonic() + timeout
    while process.returncode is None:
        if time.monotonic() > end:
            return f"gave no answer in {timeout:g} s"
        with suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
        if sum(os.fstat(output.fileno()).st_size for output in outputs) > limits.SMI_BYTES:
            return f"printed more than the limit of {limits.SMI_BYTES // limits.MIB} MiB"
    return None


def _summary(text: str) -> str:
    lines = (line for line in text.splitlines() if not line.lstrip().startswith(("+", "|")))
    return " ".join(" ".join(lines).split())[:200].rstrip(".") or "it gave no cause"
