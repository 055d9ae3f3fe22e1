"""What a run's times rest on. They serve a later run only while all of it is the same."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

_DIGEST = re.compile(r"[0-9a-f]{16}")


@dataclass(frozen=True)
class Grounds:
    """Each is a short text or a digest, under the words that a message calls it by."""

    facts: Mapping[str, str]
    values: Mapping[str, int]  # of the constants and their twins
    files: Mapping[str, str]  # of the built tree, but for those that hold the constants


def differences(old: Mapping[str, object], new: Mapping[str, object]) -> Iterator[str]:
    for name in {**old, **new}:
        then, now = old.get(name), new.get(name)
        if then is None or now is None:
            yield f"{name} is {'new' if then is None else 'gone'}"
        elif then != now:
            told = not _DIGEST.search(f"{then} {now}")
            yield f"{name} changed" + f" from {then} to {now}" * told
