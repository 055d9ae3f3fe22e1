"""Values and fields as a user gave them, in the kinds that an op takes."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

from tuner.errors import InputError, unknown
from tuner.plan.planner import Signature
from tuner.records import Site
from tuner.values import Value, spelt


def given_value(site: Site, given: object) -> tuple[Site, Value]:
    """What a user gave for a constant, as its site's kind. The site comes to know a choice."""
    is_real = isinstance(given, Real) and not isinstance(given, bool)
    if site.kind == "choice" and (isinstance(given, str | bool) or (is_real and site.choices)):
        return site._replace(choices=site.choices or (spelt(given),)), spelt(given)
    if site.kind == "bool" and given in (0, 1):
        return site, bool(given)
    if site.kind == "float" and is_real and math.isfinite(number := float(str(given))):
        return site, number
    if site.kind == "int" and is_real and isinstance(given, Integral):
        return site, int(given)
    wanted = {"int": "an integer", "float": "a number", "bool": "true or false"}
    raise InputError(f"should be {wanted.get(site.kind or '', 'a choice')}, not {given!r:.60}")


def given_fields(signature: Signature, texts: Mapping[str, str]) -> dict[str, Any]:
    """Parse the fields that `--field` gave."""
    for name in texts:
        if name not in signature.names:
            raise InputError(f"--field: {unknown('field', name, signature.names)}")
    return signature.parse(texts)
