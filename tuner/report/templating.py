"""What the templates of the page and of the pull request's text have in common."""

from collections.abc import Callable
from functools import cache
from types import CodeType

from jinja2 import BytecodeCache, Environment, PackageLoader, StrictUndefined
from jinja2.bccache import Bucket

from tuner.report import checks, metrics, model_error, ranking, text, why


class _Compiled(BytecodeCache):
    def __init__(self) -> None:
        self._code: dict[str, CodeType | None] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.code = self._code.get(bucket.key)

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key] = bucket.code


@cache
def _compiled(finalize: Callable[[object], object], html: bool) -> _Compiled:
    """Compiling the templates takes longer than filling most pages, so a process does it once."""
    return _Compiled()


def new_environment(finalize: Callable[[object], object], *, html: bool) -> Environment:
    """Every value passes through `finalize`."""
    environment = Environment(
        loader=PackageLoader("tuner.report"),
        autoescape=html,
        finalize=finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=not html,
        auto_reload=False,
        bytecode_cache=_compiled(finalize, html),
    )
    environment.globals |= {
        "checks": checks,
        "metrics": metrics,
        "model_error": model_error,
        "ranking": ranking,
        "text": text,
        "values_text": text.values_text,
        "why": why,
    }
    environment.filters |= {"counted": text.counted, "value": text.value_text}
    return environment
