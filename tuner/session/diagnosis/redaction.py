"""Take paths, names and addresses out of text, and leave its form."""

import ipaddress
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath

# Those that are the same on every machine.
_SYSTEM = r"/(usr/local/Ascend|usr/(s?bin|lib\w*|include)|usr/local/s?bin|s?bin|lib\w*|dev|proc)\b"
_KNOWN_FILES = (
    r"(run|set_env)\.sh|launch\.cpp|acl\w*\.h|(op_summary\w*|OpBasicInfo\w*|cases|results?)\.csv"
    r"|lib(a[cs]|cust_op|nnop|op|runtime|graph|register|stdc|c\b)[\w.+]*"
)
_SUFFIXES = r"c|cc|cpp|cxx|h|hpp|inc|py|sh|toml|json|csv|txt|log|so|o|a|bin|run|cmake|mk"
_PART = r"[^\s/'\"`:;,=()<>\[\]{}|&]"
_PATH = rf"(?:<folder>|(?<!{_PART})(?<!/){_PART}*)(?:/+{_PART}+)+/?"
_FILE = rf"(?<!{_PART})(?<!/){_PART}+\.(?:{_SUFFIXES})\b"
_NO_PATH = r"[\d./]+|[A-Za-z]{1,2}/[A-Za-z]\.?"  # 20/40, N/A, GB/s

_PRIVATE = [
    (r"\b[a-z][a-z+]{1,15}://[^\s'\"]+", "<url>"),
    (r"(?<![\w.+-])[\w.+-]+@[\w-]+(\.[\w-]+)*", "<address>"),
    (r"(?<![\w:])([0-9a-f]{2}[:-]){5}[0-9a-f]{2}(?![\w:])", "<mac>"),
    (r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "<id>"),
    (r"(\b(serial[ _]?(number|no)?|sn|v?die id|uuid)[ \t]*[:=][ \t]*)\S.*", r"\1<serial>"),
    (r"((token|secret|passw(or)?d|api[_-]?key)\w{0,30}([=:] ?| (?=\S*\d)))\S+", r"\1<secret>"),
    (r"(\b(p?pid|process( id)?)[ \t]*[:=]?[ \t]*)\d+", r"\1<pid>"),
    (r"(\[[A-Z]+\] [A-Z]+\()\d+,[^)]*\)", r"\1<pid>,<process>)"),  # a line of CANN's log
]
_IP = r"(?<![\w.])\d{1,3}(\.\d{1,3}){3}(?!\.?\d)|(?<![\w:])[0-9a-f]*(:[0-9a-f]*){2,7}(?![\w:])"
_START = r"(?:(?<![A-Za-z\d])|(?<=[a-z\d])(?=[A-Z]))"
_END = r"(?:(?![A-Za-z])|(?<=[a-z\d])(?=[A-Z]))"
_WORDS = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W_]"
_MAX_LINE = 2000


class Redactor:
    """Each name gets one stand-in, so that a reader can still tell them apart."""

    def __init__(self) -> None:
        self._terms: dict[str, str] = {}  # a pattern, and what replaces it
        self._folders: set[str] = set()
        self._paths: dict[str, str] = {}
        self._counts = Counter[str]()

    def add_names(self, kind: str, names: Iterable[str]) -> None:
        """In any letter case and inside longer names: `my_op` is in `aclnnMyOpGetSize`."""
        for name in names:
            if words := re.findall(_WORDS, name):
                spelt = r"[\W_]{0,3}".join(re.escape(word.lower()) for word in words)
                alone = f"{_START}(?i:{spelt}){_END}"
                self._add(kind, alone if name.isascii() else f"(?i:{spelt})")

    def add_texts(self, kind: str, texts: Iterable[str]) -> None:
        for text in filter(None, texts):
            self._add(kind, rf"(?<![A-Za-z\d]){re.escape(text)}(?![A-Za-z\d])")

    def add_folders(self, folders: Iterable[str]) -> None:
        """Other paths are found by their form, which ends at a space."""
        self._folders |= {f for f in folders if len(f) > 1 and not re.match(_SYSTEM, f)}

    def clean(self, text: str) -> str:
        text = "\n".join(line[:_MAX_LINE] for line in text.split("\n"))
        for pattern, stand_in in _PRIVATE:
            text = re.sub(pattern, stand_in, text, flags=re.IGNORECASE)
        for folder in sorted(self._folders, key=len, reverse=True):
            text = re.sub(rf"{re.escape(folder)}(?!{_PART})", "<folder>", text)
        text = re.sub(f"{_PATH}|{_FILE}", lambda found: self._path(found[0]), text)
        text = re.sub(_IP, _without_ip, text, flags=re.IGNORECASE)
        for pattern in sorted(self._terms, key=len, reverse=True):
            text = _replaced(pattern, self._terms[pattern], text)
        return text

    def _add(self, kind: str, pattern: str) -> None:
        if pattern not in self._terms:
            self._terms[pattern] = self._numbered(kind)

    def _numbered(self, kind: str) -> str:
        self._counts[kind] += 1
        return f"<{kind}{self._counts[kind]}>"

    def _path(self, path: str) -> str:
        if re.fullmatch(f"{_NO_PATH}|{_KNOWN_FILES}", path) or re.match(_SYSTEM, path):
            return path
        if path not in self._paths:
            name = PurePath(path).name
            suffix = re.search(rf"\.({_SUFFIXES})$|$", name)
            end = f"/{name}" if re.fullmatch(_KNOWN_FILES, name) else suffix[0] if suffix else ""
            self._paths[path] = self._numbered("path") + end
        return self._paths[path]


def _replaced(pattern: str, stand_in: str, text: str) -> str:
    """But not inside what stands for another name."""
    return re.sub(rf"(<[a-z]+\d*>)|{pattern}", lambda found: found[1] or stand_in, text)


def _without_ip(found: re.Match[str]) -> str:
    before = found.string[max(found.start() - 12, 0) : found.start()]
    if re.search(r"(?i)(version\W{0,3}|npu-smi +)$", before) or not found[0].strip(":"):
        return found[0]
    try:
        ipaddress.ip_address(found[0])
    except ValueError:
        return found[0]
    return "<ip>"


def without_processes(table: str) -> str:
    """Overwrite the ids and names in npu-smi's table of processes, and keep its layout."""
    lines, private, width = [], set[int](), 0
    for line in table.split("\n"):
        cells = line.split("|")
        if re.search(r"(?i)process (id|name)", line):
            width = len(cells)
            private = {n for n, cell in enumerate(cells) if n > 1 and "memory" not in cell.lower()}
        elif private and len(cells) > 3:
            # A name may hold a bar, and then no cell is where it should be.
            hidden = private if len(cells) == width else range(2, len(cells))
            for n in hidden:
                cells[n] = re.sub(r"\d", "9", re.sub(r"[^\s\d]", "x", cells[n]))
        lines.append("|".join(cells))
    return "\n".join(lines)
