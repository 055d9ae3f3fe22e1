"""Split C++ bytes into tokens, each with its offset in the file."""

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import accumulate
from operator import itemgetter

# Of declarations in one another, and of template arguments. Each level reads its tokens again.
MAX_NESTED = 100

# An escaped quote opens nothing, or a string that never closes would be read again from each.
_OPENING = re.compile(rb"""[/"'\\](?:(?<=\\)["'])?""")
_SPLICE = rb"\\[ \t]*\r?\n"
_SKIPPED = re.compile(
    rb"//(?:[^\\\n]++|" + _SPLICE + rb"|\\)*+|/\*.*?(?:\*/|\Z)"
    rb"""|"(?:[^"\\\n]++|\\\r?.)*+"|'(?:[^'\\\n]++|\\\r?.)++'|""" + _SPLICE,
    re.DOTALL,
)
_RAW = re.compile(
    rb'(?:(?<=\bR)|(?<=\b[uUL]R)|(?<=\bu8R))"([^\s()\\]{0,16})\(.*?(?:\)\1"|\Z)', re.DOTALL
)
_IN_NUMBER = re.compile(rb"(?<![\w'])\d[\w'.]*\Z")
_DOUBLE_BYTE = re.compile(rb"[\x81-\xfe][\x40-\xfe]")
_PIECES = (
    r"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*|[(){};,]|\d(?:[\w.]|'\w)*"
    r"|::|->|\+\+|--|&&|\|\||<<=?|[-+*/%&|^!=<>]="
)
_TOKEN = re.compile(rf"\s*+(?a:{_PIECES}|#[^\n]*|.)")
_DIRECTIVE_TOKEN = re.compile(rf"\s*+(?a:{_PIECES}|.)")
_NAME_STARTS = frozenset(
    char for char in map(chr, range(256)) if char.isalpha() or char in "_$" or char >= "\x80"
)
CLOSERS = {"(": ")", "[": "]", "{": "}"}
END = ";"
ATTRIBUTES = frozenset(["__attribute__", "__declspec", "alignas", "_Alignas", "__align__"])
_SHAPES = {
    **dict.fromkeys(["+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", "++", "--"], "\1"),
    **dict.fromkeys(["for", "if", "switch"], "\2"),
    **dict.fromkeys(["using", "typedef"], "\3"),
    **dict.fromkeys([*ATTRIBUTES, "decltype"], "\4"),
    "enum": "\5",
    "::": "\6",
    **dict.fromkeys(["==", "->", "return"], "."),
}
_LETTERS = str.maketrans(
    dict.fromkeys(_NAME_STARTS, "a")
    | dict.fromkeys("0123456789", "0")
    | dict(zip("\1\2\3\4\5\6", "uftdes", strict=True))
)


class TooDeep(Exception):
    def __init__(self, what: str, offset: int) -> None:
        super().__init__(f"{what} are nested more than {MAX_NESTED} deep, which is the limit")
        self.offset = offset


def is_name(token: str) -> bool:
    return token[0] in _NAME_STARTS


def decoded(token: str) -> str:
    return token if token.isascii() else token.encode("latin-1").decode(errors="replace")


class Tokens:
    """A file's tokens. A directive is one, and semicolons pad the end for safe look-ahead."""

    def __init__(self, text: str, offset: int = 0, *, in_directive: bool = False) -> None:
        self._spaced = (_DIRECTIVE_TOKEN if in_directive else _TOKEN).findall(text.rstrip())
        self._offset = offset
        self.count = len(self._spaced)
        self.words: list[str] = [*map(str.lstrip, self._spaced), END, END, END]
        self._after: dict[int, int] = {}  # by each opening bracket that a scan has passed

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate(map(len, [*self._spaced, END, END, END]), initial=self._offset))

    @cached_property
    def _shape(self) -> str:
        firsts = map(itemgetter(0), self.words)
        return "".join(map(_SHAPES.get, self.words, firsts)).translate(_LETTERS)

    def matching(self, pattern: str) -> list[int]:
        """Match a regular expression over the tokens, and return each match's last index.

        This is several times quicker than a loop in Python. A token is its first character,
        except: `a` a name, `0` a number, `u` an update such as `+=`, `f` a keyword such as `for`,
        `t` a type's alias, `d` an attribute, `e` enum, `s` `::`, and `.` for some that no
        declaration starts with.
        """
        return [match.end() - 1 for match in re.finditer(pattern, self._shape)]

    def start(self, index: int) -> int:
        return self._ends[index + 1] - len(self.words[index])

    def end(self, index: int) -> int:
        return self._ends[index + 1]

    def at(self, offset: int) -> int:
        """The token that holds a byte, or else the next."""
        return bisect_right(self._ends, offset) - 1

    def directive(self, index: int) -> "Tokens":
        return Tokens(self.words[index], self.start(index), in_directive=True)

    def after_brackets(self, index: int) -> int:
        """The index past the bracket that closes the one at `index`, or else the end."""
        words, after = self.words, self._after
        if index in after:
            return after[index]
        opener, unclosed, at = words[index], [index], index + 1
        closer = CLOSERS[opener]
        while unclosed and at < self.count:
            if words[at] == closer:
                after[unclosed.pop()] = at + 1
            elif words[at] == opener:
                if at in after:
                    at = after[at]
                    continue
                unclosed.append(at)
            at += 1
        after.update(dict.fromkeys(unclosed, self.count))
        return after[index]

    def after_angles(self, index: int) -> int | None:
        """The index past the template arguments at `index`, or None if that `<` compares."""
        words, depth = self.words, 0
        defaults = words[index - 1] == "template"
        while True:
            word = words[index]
            if word in ("(", "["):
                index = self.after_brackets(index)
                continue
            if word in (";", "{", "}", ")") or (word == "=" and not defaults):
                return None
            depth += (word == "<") - (word == ">")
            index += 1
            if not depth:
                return index
            if depth > MAX_NESTED:
                raise TooDeep("template arguments", self.start(index - 1))


@lru_cache(maxsize=8)
def tokenize(data: bytes) -> Tokens:
    return Tokens(code(data))


def code(data: bytes) -> str:
    """Decode one character a byte, blanking comments and all of a string but its first quote."""
    plain = _plain(data)
    text = bytearray(plain)
    for start, end in _skipped(plain):
        start += plain[start] in b"\"'"
        text[start:end] = b" " * (end - start)
    return text.decode("latin-1")


def canonical(data: bytes) -> Iterator[str]:
    """Yield the code's tokens and strings, without comments or layout."""
    tokens = tokenize(data)
    for index, word in enumerate(tokens.words):
        yield from tokens.directive(index).words if word[0] == "#" else [word]
    for start, end in strings(data):
        yield data[start:end].replace(b"\r", b"").decode("latin-1")


def comments(data: bytes) -> list[tuple[int, int]]:
    return [span for span in _skipped(_plain(data)) if data.startswith(b"/", span[0])]


def strings(data: bytes) -> list[tuple[int, int]]:
    return [span for span in _skipped(_plain(data)) if data[span[0]] in b"\"'"]


def end_of_string(data: bytes, quote: int) -> int:
    """A string's token is only its first quote."""
    found = _RAW.match(data, quote) or _SKIPPED.match(data, quote)
    return found.end() if found else quote + 1


def _plain(data: bytes) -> bytes:
    """Mask the bytes that only look like code, keeping every offset."""
    if data.startswith(codecs.BOM_UTF8):
        data = b"   " + data[3:]
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    if not data.isascii() and not _is_in(data, "utf-8") and _is_in(data, "gb18030"):
        data = _DOUBLE_BYTE.sub(b"\x80\x80", data)  # a second byte may equal a backslash
    return data


def _is_in(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except UnicodeDecodeError:
        return False
    return True


def _skipped(data: bytes) -> Iterator[tuple[int, int]]:
    """Yield the spans of comments, strings, characters and line continuations."""
    at = 0
    while opening := _OPENING.search(data, at):
        start, at = opening.span()
        if opening[0] == b"'" and _IN_NUMBER.search(data, max(start - 80, 0), start):
            continue
        raw = _RAW.match(data, start) if opening[0] == b'"' else None
        if found := raw or _SKIPPED.match(data, start):
            at = found.end()
            yield start, at
