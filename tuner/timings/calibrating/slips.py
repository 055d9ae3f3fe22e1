"""Notice timings that cannot be what they claim, and calibrations that will go unused."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import median_low

from tuner.cost.accuracy import predicted
from tuner.cost.calibration import Calibration
from tuner.cost.timed import Timed
from tuner.errors import InputError
from tuner.report.summary import counted
from tuner.store.calibrations import CALIBRATIONS

# Times the model's time, or a share of it. Real kernels and hosts stay well inside the first.
_ODD, _IMPOSSIBLE = 30, 200

_log = logging.getLogger(__name__)


def check_times(timings: Sequence[Timed], starts: Mapping[str, Calibration]) -> None:
    """A project that is far off as a whole has the wrong unit, and is refused."""
    projects: dict[str, list[tuple[float, str]]] = {}
    for timed in timings:
        [(_, modelled_us)] = predicted([timed], starts[timed.family].general.terms)
        if not modelled_us:
            raise InputError(f"{timed.place}: its op gives it no work that costs any time")
        factor = max(timed.time_us / modelled_us, modelled_us / timed.time_us)
        told = f"{timed.place}: {timed.time_us:,.6g} us, where the model has {modelled_us:,.3g}"
        projects.setdefault(timed.project, []).append((factor, told))
    for project, rows in projects.items():
        factor, told = median_low(rows)
        if factor > _IMPOSSIBLE:
            raise InputError(f"{told}; most of {project} is as far off, so check its unit")
        if odd := [told for factor, told in rows if factor > _ODD]:
            count = counted(len(odd), "timing")
            _log.warning("%s far from the model, and may be wrong; the first is %s", count, odd[0])


def warn_if_hidden(written: Iterable[Path], timings: Sequence[Timed]) -> None:
    families = {file.stem for file in written if file.parent == CALIBRATIONS}
    for soc in dict.fromkeys(each.soc for each in timings if each.family in families):
        if (file := CALIBRATIONS / f"{soc}.json").exists():
            _log.warning("%s goes before its family's calibration; delete it to use that", file)
