"""Fuzz one target. It goes on past a find, and keeps the shortest input for each place."""

import importlib
import os
import resource
import signal
import time
import traceback
from collections.abc import Callable
from pathlib import Path

import atheris

_LONGEST_INPUT = 4096
_SLOW_SECONDS = 2  # of CPU time, for one input
_MEMORY_BYTES = 4 << 30


class _Slow(BaseException):
    """Not an `Exception`, which the product might catch."""


def _interrupt(*_: object) -> None:
    raise _Slow(f"more than {_SLOW_SECONDS} s")


class _Campaign:
    def __init__(
        self, name: str, check: Callable[[bytes], None], refusal: type[Exception], seconds: float
    ) -> None:
        self._name, self._check, self._refusal, self._seconds = name, check, refusal, seconds
        self._start = time.process_time()
        self._executions = self._refused = 0
        self._finds: dict[str, tuple[bytes, str]] = {}

    def execute(self, data: bytes) -> None:
        self._executions += 1
        try:
            signal.setitimer(signal.ITIMER_PROF, _SLOW_SECONDS)
            self._check(data)
        except self._refusal:
            self._refused += 1
        except (Exception, _Slow) as error:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self._note(data, error)
        signal.setitimer(signal.ITIMER_PROF, 0)
        if time.process_time() - self._start >= self._seconds:
            self._finish()

    def _note(self, data: bytes, error: BaseException) -> None:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{type(error).__name__} at {frame.filename}:{frame.lineno}"
        if place not in self._finds or len(data) < len(self._finds[place][0]):
            self._finds[place] = data, str(error)

    def _finish(self) -> None:
        print(
            f"{self._name}: {self._executions:,} executions in {self._seconds:g} CPU seconds, "
            f"{self._refused:,} of them refused; {len(self._finds)} finds",
            flush=True,
        )
        for place, (data, cause) in self._finds.items():
            print(f"  {place}: {cause:.200}\n    {data!r}", flush=True)
        os._exit(bool(self._finds))  # libFuzzer's loop has no other way out


def fuzz(name: str, seconds: float, seed: int, corpus: Path, scratch: Path) -> None:
    with atheris.instrument_imports(include=["tuner"], enable_loader_override=False):
        target = importlib.import_module(f"{__package__}.{name}")
        refusal = importlib.import_module("tuner.errors").InputError
    corpus.mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(target.SEEDS):
        (corpus / f"seed-{number}").write_bytes(data)
    escaped = ("".join(f"\\x{byte:02x}" for byte in word) for word in target.WORDS)
    (words := scratch / "words.dict").write_text("".join(f'"{word}"\n' for word in escaped))
    (folder := scratch / "work.d").mkdir()
    os.chdir(folder)
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    signal.signal(signal.SIGPROF, _interrupt)
    flags = [f"-seed={seed}", f"-max_len={_LONGEST_INPUT}", f"-dict={words}", "-verbosity=0"]
    campaign = _Campaign(name, target.check, refusal, seconds)
    atheris.Setup([name, *flags, str(corpus)], campaign.execute)
    atheris.Fuzz()
