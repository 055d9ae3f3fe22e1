"""Rule out the numbers that only state a fact, though other values of them may be safe."""

import re
from collections.abc import Iterator, Mapping, Set
from functools import cached_property
from pathlib import Path

from tuner.source.cpp.operands import Role, function_bodies, use_at
from tuner.source.cpp.tokens import Tokens, code
from tuner.source.knobs import stem_of, words_of


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words that say what a number is, whatever its value.
_FACTS = {
    "an index": _words("index idx pos position offset attr rank"),
    "a key": _words("key template priority policy status flag id"),
    "a fact of the hardware": _words(
        "ws wsp dcache cacheline repeat repeats rpt vl reg vreg mask warp thread "
        "threads bank stride page hw fallback"
    ),
    "an alignment": _words("align aligned alignment pad padding"),
    "room that is reserved": _words(
        "reserve reserved res resv rsv retained sync api extra tmp temp meta "
        "overhead margin headroom safety"
    ),
    "the size of a type": _words("sizeof dsize"),
}
# The same, where a name runs its words together or parts them.
_FACTS_SPELT = {
    "a key": re.compile("tilingkey|modekey"),
    "a fact of the hardware": re.compile(r"workspace|cacheline|^l[012][abc]?size"),
    "the room that an element takes": re.compile(r"(bytes?|floats|bits)per(elem|data|pair|item)"),
    "the size of a type": re.compile("bitlen|bitwidth"),
    "room that is reserved": re.compile("res.?erv"),
}
_NUMERALS = _words(
    "zero one two three four five six seven eight nine ten twelve sixteen twenty thirty "
    "forty fifty sixty hundred "
    "thousand double half digit const constant kb mb gb kib mib kilo mega"
)
_FILLERS = _words("k g num number size len length byte bytes value val int of per factor unit")
_POLICY = _words(
    "min max minimum maximum threshold thres thresh threhold limit cutoff tile tiles chunk "
    "chunks wave waves unroll step small large big target percent least cap budget"
)
_TYPES = _words("type dtype bit bits dim dims dimension axis shape input output tensor stride")
_DEPTH = _words("buffer buffers buf buff queue")

# Sizes that the chips have: a block, a vector, a cache line, and the on-chip buffers.
_LINES = frozenset([8, 16, 32, 64, 128, 256, 512])
_UB_BYTES = range(180 * 1024, 256 * 1024, 256)  # 256 KiB itself is as often a threshold
_SYSTEM_WORKSPACE = 16 << 20
_CORES = frozenset([20, 24, 25, 32, 40, 48, 50, 56, 64, 72, 80])
_SMALL, _MAX_ALIGNMENT, _MAX_DEPTH, _MAX_HOPS = 64, 512, 4, 2


class Usage:
    """What some files do with their constants."""

    def __init__(self, files: Mapping[Path, bytes]) -> None:
        self._files = {file: _File(data) for file, data in files.items()}

    def roles(self, name: str, hops: int = _MAX_HOPS) -> set[Role]:
        """With those of the names that take their value from it."""
        return {
            role
            for file in self._files.values()
            for at in file.reads(name)
            for role in self._roles_at(file, at, at + 1, hops)
        }

    def roles_at(self, file: Path, first: int, stop: int) -> set[Role]:
        return {*self._roles_at(self._files[file], first, stop, _MAX_HOPS)}

    def is_local(self, file: Path, offset: int) -> bool:
        tokens, bodies = self._files[file].tokens, self._files[file].bodies
        return any(tokens.start(b.start) <= offset < tokens.end(b.stop - 1) for b in bodies)

    def tokens(self, file: Path) -> Tokens:
        return self._files[file].tokens

    def _roles_at(self, file: "_File", first: int, stop: int, hops: int) -> Iterator[Role]:
        role, target = use_at(file.tokens, first, stop)
        if target is None or not hops:
            yield role
            return
        name = file.tokens.words[target]
        if body := next((body for body in file.bodies if target in body), None):
            yield role
            for at in (at for at in file.reads(name) if stop <= at < body.stop):
                yield from self._roles_at(file, at, at + 1, hops - 1)
        else:
            yield from self.roles(name, hops - 1)


class _File:
    def __init__(self, data: bytes) -> None:
        self._data = data

    @cached_property
    def tokens(self) -> Tokens:
        """A macro is read as an assignment, at the same offsets."""
        text = re.sub(
            r"(?m)#\s*define\s+(\w+)[ \t](.*)\n",
            lambda found: f"{found[1]}={found[2]};".rjust(len(found[0])),
            code(self._data),
        )
        return Tokens(text)

    @cached_property
    def bodies(self) -> list[range]:
        return [*function_bodies(self.tokens)]

    def reads(self, name: str) -> list[int]:
        if name.encode() not in self._data:
            return []
        words = self.tokens.words
        return [at for at, word in enumerate(words) if word == name and words[at + 1] != "="]


def is_core_count(name: str, value: int) -> bool:
    """Of a number that turned out to be the most blocks that a plan has."""
    return value in _CORES and not words_of(name) & _POLICY


def is_queue_depth(name: str, value: int) -> bool:
    """As BUFFER_NUM is. It can be tuned only where the kernel follows it."""
    words = words_of(name)
    named = words & _DEPTH and words <= _DEPTH | {"k", "g", "num", "count", "cnt", "depth", "n"}
    return bool(named) and 0 < value <= _MAX_DEPTH


def fact_by_name(name: str, value: int) -> str | None:
    """What a constant is, if its name and value say that nobody chose it for speed."""
    words = words_of(name)
    policy = words & _POLICY
    spells_value = {str(value), str(value // 1024)} & {*re.findall(r"\d+", name)}
    if (spells_value and not policy) or (words & _NUMERALS and words <= _NUMERALS | _FILLERS):
        return "a name for a number"
    if name in ("K", "M", "G") and value in (2**10, 2**20, 2**30):
        return "a unit"
    if kind := next((kind for kind, own in _FACTS.items() if words & own), None):
        return kind
    if kind := next((k for k, own in _FACTS_SPELT.items() if own.search(stem_of(name))), None):
        return kind
    if _is_limit(value) or (value in _UB_BYTES and ("ub" in words or not policy)):
        return "a fact of the hardware"
    if value == _UB_BYTES.stop and {"ub", "mem", "memory", "local"} & words:
        return "a fact of the hardware"
    if {"core", "cores", "aiv", "aic"} & words and value in _CORES and "per" not in words:
        return "a fact of the hardware" if value >= 48 or not policy else None
    if value in _LINES and {"block", "blk", "blocksize", "line", "vector", "cache"} & words:
        return "a fact of the hardware" if value <= 32 or not policy else None
    if value < _SMALL and (words & _TYPES or words & _NUMERALS or {"byte", "bytes"} & words):
        return "the size of a type or a shape"
    if value < _SMALL and words & _DEPTH:
        return "the number of the kernel's buffers"
    return None


def fact_by_use(roles: Set[Role], value: int, name: str = "") -> str | None:
    """What a number is, if its uses say that. A bare literal has no name."""
    policy, used = words_of(name) & _POLICY, roles - {"message"}
    if "index" in used:
        return "an index, or a length that the compiler needs"
    if "bound" not in used and "key" in used:
        return "a key"
    if "bound" not in used and "reserve" in used:
        return "room that is reserved"
    if value <= _MAX_ALIGNMENT and not policy:
        if "alignment" in used:
            return "an alignment"
        if "footprint" in used:
            return "the room that an element takes"
    if not name and (_is_limit(value) or value in _UB_BYTES or value in _LINES - {64, 128}):
        return "a fact of the hardware"
    if not used & {"bound", "size", "alignment"}:
        return "no size or threshold"
    is_threshold = used == {"bound"} and value > 8 and value not in _LINES
    if value < _SMALL and not (is_threshold or (policy and "footprint" not in used)):
        return "a factor of a formula"
    if not name and "bound" not in used and value <= _MAX_ALIGNMENT:
        return "a factor of a formula"
    return None


def _is_limit(value: int) -> bool:
    """The most that a field of an instruction or a type can hold, or the system's workspace."""
    all_ones = value >= 63 and (value + 1).bit_count() == 1
    return all_ones or value >= 2**31 or value == _SYSTEM_WORKSPACE
