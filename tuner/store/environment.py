"""What a run's times rest on. They serve a later run only while all of it is the same."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

_DIGEST = re.compile(r"[0-9a-f]{16}")


@dataclass(frozen=True)
class Environment:
    """Each is a short text or a digest, under the words that a message calls it by."""

    facts: Mapping[str, str]
    values: Mapping[str, int]  # of the constants and their twins
    files: Mapping[str, str]  # of the built tree, but for those that hold the constants


def differences(old: Mapping[str, object], new: Mapping[str, object]) -> Iterator[str]:
    for name in {**old, **new}:
        if old.get(name) != new.get(name):
            yield difference(name, old.get(name), new.get(name))


def difference(name: str, then: object, now: object) -> str:
    if then is None or now is None:
        return f"{name} is {'new' if then is None else 'gone'}"
    return f"{name} changed" + f" from {then} to {now}" * (not _DIGEST.search(f"{then} {now}"))
