"""What a command printed: keep a bounded part of it, and find the error in it."""

import re
from collections import deque
from collections.abc import Sequence

_HEAD_BYTES, _TAIL_BYTES, _ERROR_BYTES, _LINE_BYTES = 2**16, 2**17, 2**14, 1000
_BEFORE, _AFTER = 3, 4  # lines around an error
_TRACEBACK_LINES, _LINES_SHOWN = 100, 12
_UNPRINTABLE = re.compile(r"\x1b\[[\d;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")

# The errors of compilers, linkers and run-times; then any line that reads like one.
_ERRORS = (
    re.compile(
        r"^\S.*[:(]\d+\)?: (fatal |internal compiler |catastrophic )?[eE]rror\b"
        r"|undefined (reference to|symbol)|multiple definition of|\bld[\w.]*: cannot "
        r"|^CMake Error|\*\*\* No rule to make|^(E +)?[\w.]*(Error|Exception)(: |$)"
        r"|^Traceback \(|^\S.*Assertion .* failed|^ +what\(\): |ERROR: \w+Sanitizer"
    ),
    re.compile(r"^([\w./+-]+: )?(fatal )?error(\[\w+\])?: |: (command )?not found$"),
    re.compile(r"(?<![\w./=-])(error|fatal)(?![\w./(-]).*[:\]]|error:|assertion failed", re.I),
)
_HINTS = (
    b"error fatal exception undefined multiple cannot assertion what() found rule trace".split()
)
# A warning, the source that it quotes, or the place that it is in.
_HARMLESS = re.compile(
    r"^((?!error:).)*\b\w*(warning|note|remark)( #[\w-]+)?[:\]]|^ *\d* \| "
    r"|: In (\w+ )*(function|instantiation|constructor)|^(In file included| +) from ",
    re.I,
)
_CARET = re.compile(r"[ ~]*\^[ ~]*")
_NOT_ITS_OWN = re.compile(r"g?make(\[\d+\])?: |ninja: |(time_us|check|plan)=")
_TRACEBACK = "Traceback (most recent call last):"


class OutputBuffer:
    """Keeps the start, the end, and the errors from in between."""

    def __init__(self) -> None:
        self.stdout, self.stderr, self.size = bytearray(), bytearray(), 0
        self._head, self._middle, self._tail = bytearray(), bytearray(), bytearray()
        self._recent, self._wanted, self._last_rank = deque[bytes](maxlen=_BEFORE), 0, 0
        self._room = [_ERROR_BYTES] * len(_ERRORS)  # vague ones must not crowd out the others

    def add(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self._tail += chunk
        if not self._head and len(self._tail) > _HEAD_BYTES:
            self._head += self._take(_HEAD_BYTES)
        if len(self._tail) > _TAIL_BYTES + _HEAD_BYTES // 4:
            self._keep_errors(self._take(len(self._tail) - _TAIL_BYTES))

    def text(self) -> str:
        lost = self.size - len(self._head) - len(self._tail)
        gap = f"\n[{lost:,} bytes left out{', but for these errors' * bool(self._middle)}]\n"
        between = gap.encode() + self._middle + b"[...]\n" * bool(self._middle) if lost else b""
        return _printable(bytes(self._head + between + self._tail))

    def _take(self, most: int) -> bytes:
        """Whole lines from the start of the tail, unless one is too long."""
        taken = bytes(self._tail[: self._tail.rfind(b"\n", 0, most) + 1 or most])
        del self._tail[: len(taken)]
        return taken

    def _keep_errors(self, left_out: bytes) -> None:
        lowered = left_out.lower()
        if not (hints := [hint for hint in _HINTS if hint in lowered]) and not self._wanted:
            self._recent.extend(left_out.removesuffix(b"\n").rsplit(b"\n", _BEFORE)[-_BEFORE:])
            return
        for line in left_out.splitlines():
            warns = b": warning: " in line.partition(b"error: ")[0]  # most do, so this is first
            hinted = not warns and any(map(line.lower().__contains__, hints))
            rank = _rank(_printable(line[:_LINE_BYTES])) if hinted else None
            if rank is not None and self._room[rank] > 0:
                skipped = [b"[...]"] * (bool(self._middle) and len(self._recent) == _BEFORE)
                self._room[rank] -= self._keep([*skipped, *self._recent, line])
                self._recent.clear()
                self._wanted, self._last_rank = _AFTER, rank
                if line.startswith(_TRACEBACK.encode()):
                    self._wanted = _TRACEBACK_LINES
            elif self._wanted:
                if not line.startswith(b" "):  # a traceback has ended
                    self._wanted = min(self._wanted, _AFTER)
                self._room[self._last_rank] -= self._keep([line])
                self._wanted -= 1
            else:
                self._recent.append(line)

    def _keep(self, lines: Sequence[bytes]) -> int:
        self._middle += (kept := b"".join(line[:_LINE_BYTES] + b"\n" for line in lines))
        return len(kept)


def cause_in(printed: str) -> str:
    """The line that most likely says why a command failed."""
    lines = [line.rstrip() for line in printed.splitlines() if line.strip()]
    if (index := _error_among(lines)) is None:
        own = [line for line in lines if not _NOT_ITS_OWN.match(line)]
        return (own or lines or [""])[-1].strip()
    return " ".join(map(str.strip, lines[index : index + 1 + lines[index].endswith(":")]))


def telling_lines(output: str) -> list[str]:
    """The last lines of a log, after its error if they lack that."""
    lines = output.splitlines()
    start = next((n + 1 for n, line in enumerate(lines) if line.startswith("$ ")), 0)
    index = _error_among(lines[start:])
    if index is None or start + index >= len(lines) - _LINES_SHOWN:
        return lines[-_LINES_SHOWN:]
    index += start
    around = lines[max(index - _BEFORE, start) : index + _AFTER + 1]
    return [*around, "[...]", *lines[-_AFTER:]]


def _error_among(lines: Sequence[str]) -> int | None:
    """The first of the clearest kind. Of chained exceptions, the last is the one that escaped."""
    ranks = {}
    for index, line in enumerate(lines):
        quoted = index + 1 < len(lines) and _CARET.fullmatch(lines[index + 1])
        if not quoted and (rank := _rank(line[:_LINE_BYTES])) is not None:
            ranks[index] = rank
    if starts := [index for index, line in enumerate(lines) if line == _TRACEBACK]:
        raised = [
            next((n for n in range(start + 1, len(lines)) if lines[n][:1] != " "), start)
            for start in starts
        ]
        ranks = {n: rank for n, rank in ranks.items() if n not in (*starts, *raised)}
        ranks[raised[-1]] = 0
    return min(ranks, key=lambda index: (ranks[index], index), default=None)


def _rank(line: str) -> int | None:
    rank = next((rank for rank, error in enumerate(_ERRORS) if error.search(line)), None)
    harmless = rank is not None and (_HARMLESS.search(line) or (rank and _NOT_ITS_OWN.match(line)))
    return None if harmless else rank


def _printable(data: bytes) -> str:
    return _UNPRINTABLE.sub("", data.decode(errors="replace"))
