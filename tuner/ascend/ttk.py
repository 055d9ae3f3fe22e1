"""Call Huawei's test kit, ops-test-kit, in its `kernel` mode, and read its table of results."""

import ast
import csv
import io
import re
import subprocess
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import NamedTuple

from tuner.errors import TunerError
from tuner.records import Failure

CASES, RESULTS = "cases.csv", "results.csv"
PYTHON = "TUNER_TTK_PYTHON"
REFERENCE = "the reference result"

_LAUNCHES = 6  # it gives the median of all but the first
_SEED = 1  # it takes 0 for none
_FIND = (
    "import importlib.util as u; s = u.find_spec('ttk'); "
    "print((s.submodule_search_locations or [s.origin])[0] if s else '')"
)
_FIND_SECONDS = 60
_OPTIONAL = "--seed", "--pc", "--golden-mode", "--dump"  # a time is sound without them
_REFUSAL = re.compile(r"error: (?:unrecognized arguments:|ambiguous option:|argument) (.*)")

# In place of a time, for a case that it passes over. Some come with a status of PASS.
_SKIPPED = re.compile(
    r"BIN_(OFF|UNSUPPORTED|OPERATOR_NOT_FOUND)|SUPPRESSED|SOC_NOT_SUPPORT|BINARY_MATCH_FAILURE"
    r"|STC_\w+|\w+_COUNT_MISMATCH"
)
_UNTIMED = re.compile(r"(?:UNKNOWN|OK|None|nan|inf|,|[-+.\de])*")
# In place of an output's precision. All but SUPPRESSED come with a status of FAIL.
_NO_REFERENCE = {"UNSUPPORTED", "SUPPRESSED", "GOLDEN_FAILURE", "GOLDEN_TIMEOUT"}
_RIGHT = re.compile(r"PASS|100(\.0*)?%")
_WORDS = re.compile(r"(?:.*_vars: )?[(\[]((?:-?\d{1,20}|[,\s])*+)[)\]]", re.DOTALL)
_NUMPY_WORD = re.compile(r"(?:np|numpy)\.u?int(?:32|64)\((-?\d+)\)")
_HEX = re.compile(r"(?:0x)?((?:[\da-f]{8})+)", re.IGNORECASE)


class Result(NamedTuple):
    """A case that ran, and that the kit did not find wrong."""

    time_us: float
    block_dim: int | None
    tiling_key: int | None
    tiling_data: bytes | None
    has_reference: bool  # whether every output was compared with a reference result


def locate(environment: Mapping[str, str]) -> Path:
    """The folder that holds the package `ttk`, and into which the kit writes its profiles."""
    python = _python(environment)
    advice = f"put your clone of ops-test-kit on PYTHONPATH, or name its Python in {PYTHON}"
    try:
        done = subprocess.run(
            [python, "-c", _FIND],
            cwd="/",
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_FIND_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise TunerError(f"{python} does not run ({error}); {advice}") from None
    package = done.stdout.decode(errors="surrogateescape").rstrip("\n").rpartition("\n")[2]
    if done.returncode or not package:
        raise TunerError(f"{python} does not find the test kit, ttk; {advice}")
    return Path(package).parent


def arguments(
    environment: Mapping[str, str],
    device: str,
    plugins: Sequence[Path],
    reference: bool,
    dump: bool,
    refused: Collection[str] = (),
) -> list[str]:
    """For a folder that holds `CASES`. It runs the package's own kernels, and compiles none."""
    words = [_python(environment), "-m", "ttk", "kernel", "-i", CASES, "-o", RESULTS]
    words += ["-d=false", "-b=release", "--run", str(_LAUNCHES), "--device-whitelist", device]
    words += ["--plugin", ",".join(map(str, plugins))] * bool(plugins)
    values = str(_SEED), "1", "Disable" * (not reference), "in,out" * dump
    for flag, value in zip(_OPTIONAL, values, strict=True):
        words += [flag, value] * bool(value and flag not in refused)
    return words


def refused_in(output: str) -> set[str]:
    """The flags that a version of the kit says it does not take, and that can be done without."""
    said = " ".join(_REFUSAL.findall(output))
    return {*re.findall(r"--[\w-]+", said)} & {*_OPTIONAL}


def name_of(op_type: str) -> str:
    """As the kit names an operator whose package gives it no `opInterface`."""
    return re.sub(
        r"(?<=[a-z])(?=[A-Z])|(?<=^.)(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", op_type
    ).lower()


def profiles_of(root: Path, case: str) -> Path:
    """All calls share its parent, so two at once need cases of different names."""
    return root / "msprof" / "op" / case


def dumps_of(case: Path) -> tuple[dict[int, Path], dict[int, Path]]:
    """A case's inputs and its outputs, by their places among all tensors. Absent ones count.

    `case` is its name, in the folder that NPU_DUMP_PATH named.
    """

    def numbered(kind: str) -> dict[int, Path]:
        files = case.parent.glob(f"{case.name}_{kind}_[0-9]*.bin")
        return {int(file.stem.rpartition("_")[2]): file for file in files}

    return numbered("dyn_input"), numbered("bin_output")


def read_results(
    text: str, cases: Sequence[str], reference: bool = True, has_plugin: bool = True
) -> list[Result | Failure]:
    """One for each case. The rows come as the cases end, and the exit status ignores them.

    `reference` is whether the kit was asked to compare with a reference result.
    """
    rows: dict[str, dict[str, str]] = {}
    # A crash leaves half a row, whose time may have lost its last digits.
    with suppress(csv.Error):
        names, *body = csv.reader(io.StringIO(text or "\n", newline=""))
        for cells in (cells for cells in body if len(cells) == len(names)):
            row = {name.strip(): cell.strip() for name, cell in zip(names, cells, strict=True)}
            rows[row.get("testcase_name", "")] = row
    missing = Failure("bad_time", "the test kit's results have no row for it")
    return [_result(rows[c], reference, has_plugin) if c in rows else missing for c in cases]


def _python(environment: Mapping[str, str]) -> str:
    return environment.get(PYTHON) or "python3"


def _result(row: Mapping[str, str], reference: bool, has_plugin: bool) -> Result | Failure:
    time, status = row.get("bin_perf_us", ""), row.get("precision_status", "")
    parts = [part.strip() for part in (row.get("bin_precision") or status).split(",")]
    if not 0 < (time_us := _number(time)) < inf:
        return _untimed(time, row)
    # A kernel that traps is still in the profile, and so has a time.
    if "NO_OUTPUT" in parts or row.get("perf_status", "PASS") not in ("PASS", ""):
        return Failure("crash", f"the kernel did not end well: the test kit says {parts[0]:.80}")
    if row.get("memory_oob_status") == "FAIL":
        return Failure("wrong", "it wrote outside its tensors, as the test kit found")
    # With no plugin, a bare status shows that outputs were compared only if it is a failure.
    if not (reference and (row.get("bin_precision") or has_plugin or status.startswith("FAIL"))):
        parts = ["SUPPRESSED"]
    compared = [part for part in parts if part and part not in _NO_REFERENCE]
    has_reference = len(compared) == len(parts) and status not in _NO_REFERENCE
    if status != "PASS" and (has_reference or not all(map(_RIGHT.fullmatch, compared))):
        cause = f"its precision is {','.join(parts):.80} against {REFERENCE}"
        return Failure("wrong", f"{cause}, and the test kit says {status or 'nothing':.80}")
    blocks, key = (_integer(row.get(name, "")) for name in ("bin_block_dim", "bin_tiling_key"))
    return Result(time_us, blocks, key, _bytes(row.get("bin_tiling_data", "")), has_reference)


def _untimed(cell: str, row: Mapping[str, str]) -> Failure:
    if _SKIPPED.fullmatch(cell):
        return Failure("bad_time", f"the test kit skipped it: {cell}")
    if _UNTIMED.fullmatch(cell):
        return Failure("bad_time", f"the test kit has no time for it: {cell!r:.80}")
    # When a case's process dies, the first column of results has the reason.
    died = cell in ("PROFILE_CRASH", "FAILURE")
    reason = row.get("dyn_tiling_time_us", "").rpartition("\n")[2] if died else ""
    cause = f"the test kit says {cell:.200}" + (f": {reason:.200}" if reason else "")
    return Failure("timeout" if "TIMEOUT" in cell else "crash", cause)


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return 0


def _integer(cell: str) -> int | None:
    """A key is given twice, as in `10 (0x000000000000000a)`."""
    found = re.fullmatch(r"(?:0x([\da-fA-F]{1,16})|(-?\d{1,20}))(?: ?\(.*\))?", cell)
    return found and (int(found[1], 16) if found[1] else int(found[2]))


def _bytes(cell: str) -> bytes | None:
    """From words, which have 32 bits unless they show otherwise, or from the bytes themselves."""
    if cell == "Tiling data is empty":
        return b""
    if found := _HEX.fullmatch(cell):
        return bytes.fromhex(found[1])
    if cell.startswith(("b'", 'b"')):
        with suppress(SyntaxError, ValueError):
            return data if isinstance(data := ast.literal_eval(cell), bytes) else None
    if not (found := _WORDS.fullmatch(_NUMPY_WORD.sub(r"\1", cell))):
        return None
    words = [*map(int, re.findall(r"-?\d+", found[1]))]
    size = 4 if "int64" not in cell and all(-(2**31) <= word < 2**32 for word in words) else 8
    return b"".join((word % 256**size).to_bytes(size, "little") for word in words)
