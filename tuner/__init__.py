"""Tune the tiling constants of Ascend NPU operators, and write them back.

The names in `__all__` are the whole public interface. As on the command line, spaces and ops are
names in the working folder's workspace, or paths. Warnings go to the `tuner` logger.
"""

# Nothing is imported until it is used, so that the command can heed Ctrl-C from its first moment.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from tuner.api import apply, init, load_runs, load_study, plan, set_constants, tune
    from tuner.ascend.launch import Launch
    from tuner.errors import InputError, TunerError
    from tuner.records import Plan, Work
    from tuner.verdict import Verdict
    from tuner.verdict.writeback import Change

__all__ = [
    "Change",
    "InputError",
    "Launch",
    "Plan",
    "TunerError",
    "Verdict",
    "Work",
    "apply",
    "init",
    "load_runs",
    "load_study",
    "plan",
    "set_constants",
    "tune",
]

_MODULES = {
    "Change": "verdict.writeback",
    "InputError": "errors",
    "Launch": "ascend.launch",
    "Plan": "records",
    "TunerError": "errors",
    "Verdict": "verdict",
    "Work": "records",
}

if not TYPE_CHECKING:
    # The first import of the package `tuner.plan` binds that name, which is the function's.
    __import__("tuner.plan")
    del globals()["plan"]

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'tuner' has no attribute {name!r}")
        module = __import__(f"tuner.{_MODULES.get(name, 'api')}", fromlist=[name])
        return globals().setdefault(name, getattr(module, name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
