"""Send jobs to a compiled program, and read its replies. standin/batch.cpp is the other end."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tuner.errors import TunerError
from tuner.records import Failure

Job = tuple[Mapping[str, int], Sequence[str]]
"""Environment variables, and requests."""


def line(*words: int | float | str) -> str:
    """A request. A bool is sent as a number."""
    return " ".join(
        quote(word, safe="") if isinstance(word, str) else repr(word + 0) for word in words
    )


def run(
    program: Path, jobs: Sequence[Job], seconds: float, descriptors: Sequence[int] = ()
) -> list[list[Any]]:
    """For each job, a reply or a `Failure` for each request, which may take `seconds` of CPU."""
    lines = [repr(seconds)]
    for variables, requests in jobs:
        lines.append(
            " ".join([str(len(requests)), *map("{0[0]}={0[1]}".format, variables.items())])
        )
        lines += requests
    with tempfile.TemporaryFile() as output:  # a pipe would wake this process for every reply
        try:
            text = "\n".join([*lines, ""]).encode()
            subprocess.run([program], input=text, stdout=output, pass_fds=descriptors)
        except OSError as error:
            raise TunerError(f"{program}: cannot be run: {error.strerror}") from None
        output.seek(0)
        texts = output.read().decode(errors="replace").split("\n")[:-1]
    if len(texts) != len(lines) - len(jobs) - 1:
        raise TunerError(f"{program}: it ended before it had answered; is the machine overloaded?")
    replies = _parsed(texts)
    return [list(islice(replies, len(requests))) for _, requests in jobs]


def _parsed(texts: Sequence[str]) -> Iterator[Any]:
    """Most plans repeat, so equal replies are one object. Callers must not change them."""
    distinct = {
        text: Failure(*json.loads(text[1:])) if text.startswith("!") else json.loads(text)
        for text in set(texts)
    }
    return map(distinct.__getitem__, texts)
