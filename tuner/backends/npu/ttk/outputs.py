"""Compare a candidate's outputs with current's, where an operator has no reference result."""

import filecmp
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tuner.ascend import ttk
from tuner.backends.npu.ttk.cases import Case
from tuner.records import Failure
from tuner.source.outline import digest

_KEPT = "current"
_CHUNK_BYTES = 2**24
# How each is stored, and a few of its last places: another tiling may add in another order.
_FLOATS = {
    "float16": ("<f2", 2e-3),
    "complex32": ("<f2", 2e-3),
    "bfloat16": ("<u2", 1.6e-2),
    "float32": ("<f4", 1e-4),
    "complex64": ("<f4", 1e-4),
    "float64": ("<f8", 1e-9),
}


class CurrentOutputs:
    """What the kit dumped in current's first run of each case. A machine's workers share it.

    A seed alone would not repeat the inputs: the kit draws them from one stream with each case's
    workspace, whose size is the candidate's. So later runs are given the kept files.
    """

    def __init__(self, folder: Path, tolerance: float) -> None:
        self._folder, self._tolerance = folder, tolerance

    def inputs_of(self, case: Case) -> Mapping[int, Path]:
        return ttk.dumps_of(self._place(case) / _KEPT)[0]

    def compare(self, case: Case, dumps: Path, is_current: bool) -> Failure | str | None:
        """The failure if a run's outputs differ, or why they could not be compared."""
        inputs, outputs = ttk.dumps_of(dumps)
        if not outputs or (any(case.call.inputs) and not inputs):
            return "the test kit dumped none"
        if not self._place(case).exists():
            if not is_current:
                return "they came before any of the current constants on their machine"
            self._keep(case, dumps.name, [*inputs.values(), *outputs.values()])
            return None
        kept_inputs, expected = ttk.dumps_of(self._place(case) / _KEPT)
        if inputs.keys() != kept_inputs.keys() or not all(
            filecmp.cmp(file, kept_inputs[n], shallow=False) for n, file in inputs.items()
        ):
            # Two devices may have begun at once, each with inputs of its own.
            return None if is_current else "the test kit did not repeat their inputs"
        for n, dtype in enumerate(case.output_dtypes):
            if n in expected and (how := self._difference(outputs.get(n), expected[n], dtype)):
                whose = "its own first run" if is_current else "the current constants"
                advice = "; `tolerance` lets numbers differ" * is_current
                return Failure("wrong", f"output {n} {how} that of {whose}{advice}")
        return None

    def _place(self, case: Case) -> Path:
        return self._folder / digest(repr((case.definition.type, case.call)))

    def _keep(self, case: Case, name: str, files: list[Path]) -> None:
        self._folder.mkdir(exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=self._folder))
        for file in files:
            file.rename(draft / file.name.replace(name, _KEPT, 1))
        with suppress(OSError):  # another worker was first
            draft.rename(self._place(case))
        shutil.rmtree(draft, ignore_errors=True)

    def _difference(self, own: Path | None, expected: Path, dtype: str) -> str | None:
        if own is None or own.stat().st_size != expected.stat().st_size:
            return "has another size than"
        with own.open("rb") as ours, expected.open("rb") as theirs:
            while chunk := ours.read(_CHUNK_BYTES):
                if chunk != (other := theirs.read(_CHUNK_BYTES)):
                    if dtype not in _FLOATS:
                        return "differs from"
                    tolerance = self._tolerance or _FLOATS[dtype][1]
                    if not _close(_numbers(chunk, dtype), _numbers(other, dtype), tolerance):
                        return f"differs by more than {tolerance:g} from"
        return None


def _numbers(data: bytes, dtype: str) -> NDArray[np.float64]:
    stored = np.frombuffer(data, _FLOATS[dtype][0])
    if dtype == "bfloat16":
        stored = (stored.astype("<u4") << 16).view("<f4")
    with np.errstate(invalid="ignore"):
        return stored.astype(np.float64)


def _close(own: NDArray[np.float64], expected: NDArray[np.float64], tolerance: float) -> bool:
    """A sum that comes out near zero has the rounding error of its neighbours."""
    sizes = np.abs(expected[np.isfinite(expected)])
    typical = float(np.median(sizes)) if sizes.size else 0
    return np.allclose(own, expected, tolerance, tolerance * typical, equal_nan=True)
