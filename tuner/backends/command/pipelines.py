"""See a failure in any stage of a command's pipelines, where the shell reports only the last.

`pipefail` would not do: dash lacks it, it takes `| head` for a failure, and it changes what `if`
and `&&` do. So each stage is wrapped to note its status, and the command does all that it did.
"""

import re
import shlex
import signal
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

# They fail when they find nothing.
_LOOKS_UP = re.compile(
    r"(\w+=\S*\s+)*(\S*/)?([efpz]?grep|rg|ls|find|which|type|command -v|cat(?= .*2>))(\s|$)"
)
_EXCUSED = re.compile(r"\|\|\s*(true|:|echo)(?![\w./-])")
# Python ignores SIGPIPE. It raises an error instead, or ends with 120 if it cannot flush.
_BROKEN_PIPE, _UNFLUSHED = re.compile(r"Broken ?[Pp]ipe|\bEPIPE\b"), 120
_REDIRECTED_PYTHON = re.compile(r"(python|\.py\b).* 2>", re.I)
_STOPS_READING = re.compile(r"\b(head|read|grep .*-\w*[mql]|sed .*[qQ]\b|[gm]?awk .*exit)", re.S)
_CRASHES = {128 + sent for sent in signal.Signals} - {128 + signal.SIGPIPE}

_BLANK = re.compile(r"(?:[ \t]|\\\n)*(?:#.*)?")
_OPERATOR = re.compile(r"\|[|&]?|&&|;;&?|;&|[;&()\n]")
_REDIRECTION = re.compile(r"<<<|(?P<here><<-?)[ \t]*|[<>]&|>\||[<>]")
_CLOSERS = {"(": ")", "{": "}", "if": "fi", "case": "esac"}
_CLOSERS |= dict.fromkeys(("for", "while", "until"), "done")


class _Stage(NamedTuple):
    start: int
    end: int
    strict: bool  # whether an exit status counts, and not only a crash
    readers: str = ""  # the stages after it


class Pipelines:
    """A command as a `script` that adds the status of each stage that fails to `notes`."""

    def __init__(self, command: str, notes: Path) -> None:
        self._command, self._notes, self._stages = command, notes, _stages_of(command)
        edits = []
        for number, (start, end, *_) in enumerate(self._stages):
            # The inner subshell takes an `exec`, and the trap outlasts `set -e`.
            edits += [(start, -end, f"{{ trap '_stage {number} $?' EXIT; ( "), (end, 0, " ); }")]
        for place, _, text in sorted(edits, reverse=True):
            command = command[:place] + text + command[place:]
        note = f'_stage() {{ [ "$2" = 0 ] || echo "$1" "$2" >>{shlex.quote(str(notes))}; }}; '
        self.script = note + command if edits else command

    def failed_stage(self, printed: str) -> tuple[str, int] | None:
        """The text and the status of a stage that failed, or better of one that crashed."""
        noted = self._notes.read_text() if self._notes.exists() else ""
        failed = []
        for number, status in (map(int, line.split()) for line in noted.splitlines()):
            start, end, strict, readers = self._stages[number]
            text = " ".join(self._command[start:end].split())
            unheard = status == 1 and _REDIRECTED_PYTHON.search(text)
            broke = status == _UNFLUSHED or unheard or _BROKEN_PIPE.search(printed)
            unread = status == 128 + signal.SIGPIPE or (broke and _STOPS_READING.search(readers))
            if status in _CRASHES or (strict and not unread and not _LOOKS_UP.match(text)):
                failed.append((status not in _CRASHES, start, text, status))
        return min(failed)[2:] if failed else None


def _stages_of(command: str) -> list[_Stage]:
    scanner = _Scanner(command)
    try:
        scanner.commands("")
    except (ValueError, RecursionError):  # the shell will say what is wrong with it
        return []
    return scanner.stages


@dataclass
class _Pipeline:
    stages: list[tuple[int, int]] = field(default_factory=list)
    start: int | None = None  # of the stage that is being read
    negated: bool = False


class _Scanner:
    """Reads enough of the shell's grammar to find where each stage starts and ends."""

    def __init__(self, text: str) -> None:
        self.stages: list[_Stage] = []
        self._text, self._at = text, 0
        self._here_documents: list[str] = []  # the last lines of those that follow this line

    def commands(self, closer: str, condition: bool = False) -> None:
        """Read a list of commands and its `closer`, which is empty for the end of the text."""
        first, pipeline, end = len(self.stages), _Pipeline(), self._at
        while True:
            start, token, kind = self._token()
            leads = pipeline.start is None
            if token == closer and (leads or kind == "operator"):
                self._finish(pipeline, end, start)
                return
            if not token or token == ")":
                raise ValueError
            if token in ("|", "|&") and pipeline.start is not None:
                pipeline.stages.append((pipeline.start, end))
                pipeline.start = None
            elif kind == "operator" and token != "(":
                if not (token == "\n" and leads):
                    self._finish(pipeline, end, start)
                    pipeline = _Pipeline()
                if closer == "esac" and token.startswith((";;", ";&")) and not self._patterns():
                    return
            elif leads and token in ("then", "do", "elif", "else"):
                if condition:
                    self._excuse(first)
                first, condition = len(self.stages), token == "elif"
            elif leads and token == "!":
                pipeline.negated = True
            else:
                pipeline.start = start if leads else pipeline.start
                if token == "(" or (leads and token in _CLOSERS):
                    empty = self._compound(token)
                    pipeline.start = None if empty else pipeline.start  # a function's body follows
                elif leads and token == "[[":
                    self._at = self._text.index("]]", self._at) + 2
                end = self._at

    def _compound(self, opener: str) -> bool:
        """Read up to its closer. Returns whether it is the `()` of a function."""
        start, first = self._at, len(self.stages)
        if opener == "for":
            self._token()
            if re.compile(r"\s+do\s").match(self._text, self._at):
                self._token()
        if opener == "case":
            self._token()
            while self._token()[1] == "\n":
                pass
        if opener != "case" or self._patterns():
            self.commands(_CLOSERS[opener], condition=opener in ("if", "while", "until"))
        if opener == "(" and self._text.startswith("(", start):
            del self.stages[first:]  # to some shells `((a | b))` is arithmetic
        if _EXCUSED.match(self._text[self._at :].lstrip(" \t")):
            self._excuse(first)
        return opener == "(" and self._text[start : self._at].strip() == ")"

    def _patterns(self) -> bool:
        """Read those of a branch of `case`. Returns False at `esac`."""
        while (token := self._token()[1]) not in (")", "esac"):
            if not token:
                raise ValueError
        return token == ")"

    def _finish(self, pipeline: _Pipeline, end: int, after: int) -> None:
        background = re.compile("&(?!&)").match(self._text, after)
        if pipeline.stages and pipeline.start is not None and not background:
            strict = not (pipeline.negated or _EXCUSED.match(self._text, after))
            self.stages += [_Stage(a, b, strict, self._text[b:end]) for a, b in pipeline.stages]
            self.stages.append(_Stage(pipeline.start, end, False))  # the shell sees its status

    def _excuse(self, first: int) -> None:
        self.stages[first:] = [stage._replace(strict=False) for stage in self.stages[first:]]

    def _token(self) -> tuple[int, str, Literal["operator", "word"]]:
        text = self._text
        start = self._at = blank.end() if (blank := _BLANK.match(text, self._at)) else self._at
        if start == len(text):
            return start, "", "operator"
        if found := _OPERATOR.match(text, start):
            self._at = found.end()
            while found[0] == "\n" and self._here_documents:
                last = re.compile(rf"(?m)^\t*{re.escape(self._here_documents.pop(0))}$\n?")
                self._at = line.end() if (line := last.search(text, self._at)) else len(text)
            return start, found[0], "operator"
        if found := _REDIRECTION.match(text, start):
            self._at = found.end()
            if found["here"]:
                self._here_documents += shlex.split(self._token()[1])
        else:
            self._word(" \t\n|&;()<>")
        return start, text[start : self._at], "word"

    def _word(self, stops: str, quoted: bool = False) -> None:
        """Read up to one of `stops` that no quote or substitution holds."""
        text = self._text
        while self._at < len(text) and text[self._at] not in stops:
            start, self._at = self._at, self._at + 1
            if text[start] == "\\":
                self._at = min(start + 2, len(text))
            elif text[start] == "'" and not quoted:
                self._at = text.index("'", self._at) + 1
            elif text[start] == '"':
                self._enclosed('"', quoted=True)
            elif text.startswith("${", start):
                self._enclosed("}", quoted)
            elif text.startswith("$((", start) or (text[start] == "(" and stops == ")"):
                self._at += text[start] == "$"
                self._enclosed(")", quoted)
            elif text.startswith("$(", start):
                self._at += 1
                self.commands(")")
            elif text[start] == "`":
                self._backquoted()

    def _enclosed(self, closer: str, quoted: bool) -> None:
        self._word(closer, quoted)
        self._at = self._text.index(closer, self._at) + 1

    def _backquoted(self) -> None:
        if not (found := re.compile(r"(?s)(?:[^`\\]|\\.)*`").match(self._text, self._at)):
            raise ValueError
        if not re.search(r'\\[`"\\$]', found[0]):  # or else the shell reads another text
            start = self._at
            inner = _stages_of(found[0][:-1])
            self.stages += [s._replace(start=start + s.start, end=start + s.end) for s in inner]
        self._at = found.end()
