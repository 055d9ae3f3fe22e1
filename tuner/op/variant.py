"""An op's three functions, for one candidate."""

import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic_core import to_jsonable_python

from tuner.errors import InputError
from tuner.op.package import Package
from tuner.records import Failure, Fields, Site, Work

T = TypeVar("T")
Records = tuple[Any, Any]
"""A workload and a platform, as the op's own records."""


class Refusal(InputError):
    """The tiling function refuses an input, as its C++ would."""


class Tiling(NamedTuple):
    """A plan with the op's own records of what it was made for."""

    plan: Any
    workload: Any
    platform: Any

    @property
    def fields(self) -> Fields:
        """The plan as it reads in JSON."""
        return dict(to_jsonable_python(self.plan._asdict(), fallback=str))


class Variant:
    """The op's source run with a candidate's literals. A fault in it becomes an `InputError`."""

    def __init__(self, folder: Path, sources: Mapping[Path, bytes], values: Mapping[Site, int]):
        self._folder, self._sources = folder, sources
        package = Package(sources, values)
        self.tiling_module = self._guarded(package.module, "tiling")
        self.kernel_module = self._guarded(package.module, "kernel")

    @property
    def record_classes(self) -> tuple[type, type]:
        return self.tiling_module.Workload, self.tiling_module.Platform

    def records(self, workload: Fields, platform: Fields) -> Records:
        module = self.tiling_module
        return _record(module.Workload, workload), _record(module.Platform, platform)

    def safe_plans(self, inputs: Iterable[Records]) -> list[Any]:
        """Up to the first that `tile` or `unsafe` objects to. This is a search's inner loop."""
        plans: list[Any] = []
        with suppress(Exception):
            tile, unsafe, kind = self.tiling_module.plan, self.kernel_module.unsafe, None
            for workload, platform in inputs:
                plan = tile(workload, platform)
                if type(plan) is kind:
                    hash(plan)
                elif is_plan(plan):
                    kind = type(plan)
                else:
                    break
                if unsafe(plan, workload, platform) is not None:
                    break
                plans.append(plan)
        return plans

    def tile(self, workload: Fields, platform: Fields) -> Tiling:
        module, inputs = self.tiling_module, self.records(workload, platform)
        try:
            plan = module.plan(*inputs)
        except ValueError as error:
            raise Refusal(str(error)) from None
        except (Exception, SystemExit) as error:
            raise self._fault(error) from None
        if not is_plan(plan):
            raise InputError(
                f"{module.__file__}: plan must return a NamedTuple that holds tuples, not lists; "
                f"it returned {plan!r:.80}"
            )
        return Tiling(plan, *inputs)

    def unsafe(self, tiling: Tiling) -> str | None:
        cause = self._guarded(self.kernel_module.unsafe, *tiling)
        if not (cause is None or (isinstance(cause, str) and cause)):
            file = self.kernel_module.__file__
            raise InputError(f"{file}: unsafe must return a cause or None, not {cause!r:.60}")
        return cause

    def work(self, tiling: Tiling) -> Work:
        work = self._guarded(self.kernel_module.work, *tiling)
        if not (isinstance(work, Work) and _are_counts(work)):
            file = self.kernel_module.__file__
            raise InputError(f"{file}: work must return a tuner.Work of counts, not {work!r:.300}")
        return work

    @property
    def kernel_name(self) -> str | None:
        """The operator's name in a profile, if the op gives it."""
        name = getattr(self.kernel_module, "KERNEL_NAME", None)
        if not (name is None or (isinstance(name, str) and name)):
            file = self.kernel_module.__file__
            raise InputError(f"{file}: KERNEL_NAME must be a name, not {name!r:.60}")
        return name

    def workload_of(self, launch: object) -> Fields | None:
        """The fields of a profiled launch. None if the op has no function for that."""
        if not hasattr(self.kernel_module, "workload_of"):
            return None
        try:
            workload = self.kernel_module.workload_of(launch)
        except ValueError as error:
            raise Refusal(str(error)) from None
        except (Exception, SystemExit) as error:
            raise self._fault(error) from None
        if not isinstance(workload, self.tiling_module.Workload):
            file = self.kernel_module.__file__
            raise InputError(f"{file}: workload_of must return a Workload, not {workload!r:.80}")
        return dict(workload._asdict())

    def _guarded(self, function: Callable[..., T], *arguments: object) -> T:
        try:
            return function(*arguments)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise self._fault(error) from None

    def _fault(self, error: BaseException) -> InputError:
        if isinstance(error, SyntaxError):
            return InputError(f"{error.filename}:{error.lineno}: not valid Python: {error.msg}")
        place = str(self._folder)
        for frame, line in traceback.walk_tb(error.__traceback__):
            if Path(frame.f_code.co_filename) in self._sources:
                place = f"{frame.f_code.co_filename}:{line}"
        return InputError(f"{place}: {type(error).__name__}: {error}")


def as_failure(error: InputError, where: str = "") -> Failure:
    """What an op's refusal or fault means for the candidate that met it."""
    return Failure("refused" if isinstance(error, Refusal) else "crash", f"{where}{error}")


def is_plan(plan: object) -> bool:
    try:
        hash(plan)  # it is a key of the memo
    except TypeError:
        return False
    return isinstance(plan, tuple) and hasattr(plan, "_fields")


def _are_counts(work: Work) -> bool:
    for count in work:  # noqa: SIM110, as `all` takes twice as long
        # numpy's numbers count too, and int is named as the quick case.
        if not ((type(count) is int or isinstance(count, Real)) and count >= 0):
            return False
    return True


def _record(kind: Any, fields: Fields) -> Any:
    return kind(**{name: fields[name] for name in kind._fields if name in fields})
