"""The readers of profiler tables, of a profiler's console, and of npu-smi."""

import json
import logging
import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from tuner.ascend import devices, msprof, smi
from tuner.ascend.launch import Launch
from tuner.backends.replay.formats import read_delimited
from tuner.errors import InputError
from tuner.records import Failure
from tuner.timings.importing.operators import list_operators, operators_text, pipes_text
from tuner.timings.importing.profile import read_profile
from tuner.timings.importing.target import KernelTarget
from tuner.timings.importing.workloads import (
    own_launches,
    sort_launches,
    timing_records,
    timings_csv,
    workload_records,
    workloads_toml,
)

# The first byte picks the reader.
SEEDS = [
    b"0Device_id,Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us),Block Dim,"
    b"Input Shapes,Input Data Types,Output Shapes,Output Data Types\n"
    b'0,aclnnMul_MulAiCore_Mul,Mul,AI_CORE,17.5\t,3.25,8,"""8,64;1""",FLOAT;BF16,"""8""",FLOAT\n'
    b'0,aclnnMul_MulAiCore_Mul,Mul,AI_CORE,29.5\t,3.5,8,"""8,64;1""",FLOAT;BF16,"""8""",FLOAT\n',
    b"0a title\r\nName;Type;Accelerator Core;Start Time(us);Duration(ms);Mix Block Dim\r\n"
    b"net/Mul-op1;Mul;MIX_AIC;1.234,5;0,25;4\r\nhcom_x;N/A;HCCL;2;1;0\r\n",
    b"0Op Name,Op Type,Task Duration(us),Block Dim,Device Id,Pid,Current Freq,Rated Freq,\n"
    b"Mul_0123456789abcdef0123456789abcdef_high_performance_1,vector,2.5,2,4,77,800,1800,\n",
    b"0block_id,sub_block_id,aic_time(us),aiv_time(us),aiv_scalar_ratio,aiv_mte2_ratio\n"
    b"0,vector0,NA,72.5,0.5,0.25\n1,vector0,NA,71.5,0.5,0.125\n",
    b"0[INFO] Op profiling analysis start.\n[INFO] Operator Basic Information:\n\n"
    b"\tOp Name: Mul\n\tOp Type: vector\n\tTask Duration(us): 2.5\n\tBlock Dim: 2\n\tPid: 7\n",
    b"1[INFO] Start profiling on device 0\n[WARN] Kernel Add skipped\n[ERROR] <Run> no\n"
    b"[ERROR] Child process exited with status 139\n",
    b"1[ERROR] Profiling kernels result is: 0 success, 1 failed\nRunning task failed\n",
    b"2| NPU Name | Health | Power |\n| 0  910B4 | OK | 90.5 40 0 / 0 |\n"
    b"| 0  1 | 0000:C1:00.0 | 0  0 / 0  2800 / 32768 |\n"
    b"| NPU Chip | Process id | Process name | Process memory(MB) |\n| 0  0 | 12 | run | 9 |\n",
    b"2NPU ID  Chip ID  Chip Logic ID  Chip Name\n0  0  0  Ascend 910B4\n0  1  -  Mcu\n",
    b"2\tNPU Name : 9382\n\tChip Name : Ascend910\n",
]
WORDS = [
    *b'NA N/A inf nan 1e308 1e-320 -1 1,234 1.234 "" ; | _mix_aic -op1 aclnn Total'.split(),
    *(text.encode() for text in ("\u00b2", "\u0663", "\u2028", "\x1b[0m", "\ufeff", "\x85")),
    *(
        b"\r\n",
        b'"\r"',
        b"\x1f\x8b",
        b"9" * 20,
        b"killed by signal ",
        b"exited with return value ",
    ),
    b"\x01",
]
_STRETCH = 20_000  # a byte 1 repeats the byte before it, to show what takes quadratic time

logging.getLogger("tuner").setLevel(logging.ERROR)


def check(data: bytes) -> None:
    start, mark, rest = data[1:].partition(b"\x01")
    readers: list[Callable[[bytes], None]] = [_table, _console, _smi]
    readers[sum(data[:1]) % len(readers)](start + start[-1:] * _STRETCH * len(mark) + rest)


def _table(data: bytes) -> None:
    (file := Path("op_summary.csv")).write_bytes(data)
    try:
        _timed("")
        profile = read_profile([file])
    finally:
        file.unlink()
    operators = list_operators(profile.launches)
    pipes_text(profile.cores)
    cores = [asdict(core) for of_file in profile.cores.values() for core in of_file]
    json.dumps([*cores, *map(asdict, operators)], allow_nan=False)
    if operators:
        operators_text(operators, [file], None)
        _reads_back(own_launches(profile.launches, operators[0].operator))


def _reads_back(launches: Sequence[Launch]) -> None:
    """What `import` writes, `tune` must read."""
    with suppress(InputError):
        workloads = sort_launches(launches, KernelTarget({}), timings=False, top=None)
        tomllib.loads(workloads_toml(workload_records(workloads)))
    timings = sort_launches(launches, KernelTarget({}), timings=True, top=None)
    records = timing_records(timings, {"TILE": 1}, {}, None)
    try:
        outcomes = read_delimited(Path("times.csv"), timings_csv(records)).outcomes
    except InputError as error:
        raise AssertionError(error) from None
    assert [*outcomes] == [(record["time_us"],) for record in records]


def _console(data: bytes) -> None:
    _timed(data.decode(errors="replace"))


def _timed(log: str) -> None:
    """A run gives times or a failure. A refusal would end the tuning."""
    try:
        found = msprof.read_run("msprof", "Mul", log, Path())
    except InputError as error:
        raise AssertionError(error) from None
    assert isinstance(found, Failure) or min(found.samples_us) > 0


def _smi(data: bytes) -> None:
    chips = smi.parse_info(text := data.decode(errors="replace"))
    devices.presumed_ids(chips)
    for chip in chips:
        devices.why_skipped(chip, 0, None)
        smi.soc_of_name(chip.name)
    smi.parse_mapping(text)
    smi.parse_board(text)
