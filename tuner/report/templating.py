"""What the templates of the page and of the pull request's text have in common."""

from collections.abc import Callable

from jinja2 import Environment, PackageLoader, StrictUndefined

from tuner.report import checks, metrics, model_error, ranking, text, why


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
