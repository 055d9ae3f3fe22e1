"""What is in scope at a token of C++, and whether an expression has a value there."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Literal

from tuner.source import languages
from tuner.source.cpp import integers
from tuner.source.cpp.declarations import after_value
from tuner.source.cpp.scopes import Declared, Scope, Scopes, scopes_of
from tuner.source.cpp.tokens import CLOSERS, decoded, is_name, tokenize
from tuner.source.rules.cpp_contexts import is_assigned
from tuner.source.rules.files import Files
from tuner.source.rules.parts import Assignment, Variable, why_changed

SizeType = Literal["signed", "narrow", "wide", "float", "unknown"]
"""`narrow` and `wide` are unsigned, the second of 64 bits."""

_KEYWORDS = frozenset(["sizeof", "const", "true", "false", "and", "or", "not", "nullptr"])
_GIVING_WIDE = frozenset(["size", "length", "sizeof", "strlen", "GetDimNum"])
_BY_RANK: tuple[SizeType, ...] = ("float", "wide", "unknown", "narrow", "signed")


def size_names(expression: str) -> list[str] | None:
    """The variables that an expression reads. None if it is not one expression."""
    data = expression.encode()
    scopes = Scopes(tokens := tokenize(data))
    words, outer = tokens.words[: tokens.count], _outside_angles(scopes, 0, tokens.count)
    balanced = all(
        words.count(opener) == words.count(closer) for opener, closer in CLOSERS.items()
    )
    is_one = {",", "=", ")", "]", "}"}.isdisjoint(words[at] for at in outer) and ";" not in words
    if not (words and balanced and is_one) or re.search(r"[#\r\n]|/[/*]", expression):
        return None
    return [decoded(words[at]) for at in _roots(scopes, 0, tokens.count)]


def _outside_angles(scopes: Scopes, start: int, stop: int) -> list[int]:
    found, skipped = [], 0
    for at in scopes.outer(start, stop):
        skipped = max(skipped, _after_arguments(scopes, at))
        found += [at] if at >= skipped else []
    return found


def _after_arguments(scopes: Scopes, at: int) -> int:
    """The end of a call's template arguments, if they start at a token; or else 0."""
    end = scopes.tokens.after_angles(at) if scopes.words[at] == "<" else None
    return end if end and scopes.words[end] in ("(", "::", "{") else 0


def _roots(scopes: Scopes, start: int, stop: int) -> Iterator[int]:
    """The names that are neither members, functions, types nor qualified."""
    words, at = scopes.words, start
    while at < stop:
        word, is_type = words[at], words[at] in integers.NOT_INTEGERS
        if is_name(word) and words[at - 1] not in (".", "->", "::") and word not in _KEYWORDS:
            is_called = words[at + 1] in ("(", "::") or _after_arguments(scopes, at + 1)
            yield from () if is_called or is_type or integers.built_in((word,)) else [at]
        at = _after_arguments(scopes, at) or at + 1


def size_type(spelt: Sequence[str]) -> SizeType:
    if "*" in spelt or "<" in spelt:
        return "unknown"
    if whole := integers.built_in(tuple(spelt)):
        return (
            "signed"
            if whole.low or whole.high < 2**31
            else "wide"
            if whole.high >> 32
            else "narrow"
        )
    return "float" if {"float", "double"}.intersection(spelt) else "unknown"


class Place:
    def __init__(self, file: Path, files: Files, at: int) -> None:
        self.file, self.files, self._at = file, files, at
        self.scopes = scopes_of(files.read(file))
        self._function = self.scopes.around[at].function

    def variables(self) -> tuple[Variable, ...]:
        """Nearest first. Of what is outside the function, only classes' and this file's."""
        found: dict[str, Variable] = {}
        for variable in (*map(self._variable, self._locals.values()), *self._outer):
            found.setdefault(variable.name, variable)
        return (*found.values(),)

    def why_no_value(self, expression: str) -> str | None:
        words = self.scopes.words
        for name in size_names(expression) or ():
            if local := self._locals.get(name):
                cause = self._why_uncaptured(local) or self._why_changed(name, local)
            elif line := self._declared_later(name):
                cause = f"{name} is declared only on line {line}"
            elif name == "this":
                cause = None if self._has_object else "there is no `this`"
            elif self._is_outer(name):
                cause = self._why_uncaptured(None) or self._why_changed(name, None)
            else:
                cause = f"{name} is not in scope"
            if cause or (
                local and words[local.at + 1] in (";", ",") and (cause := self._why_unset(local))
            ):
                return cause
        return None

    def type_of(self, scopes: Scopes, start: int, stop: int, own: int = -1) -> SizeType:
        """That of some tokens of arithmetic, of this file or of an expression, as read here.

        The name at `own` counts as signed.
        """
        words, found = scopes.words, set[SizeType](["signed"])
        outer = _outside_angles(scopes, start, stop)
        for at, following in pairwise([*outer, stop]):
            word, is_operand = words[at], not (is_name(words[at - 1]) or words[at - 1] in ">)]")
            if word == "static_cast":
                found.add(size_type(words[at + 2 : following - 1]))
            elif word == "(" and (is_operand or words[at - 1] == "return"):
                found.add(self.type_of(scopes, at + 1, scopes.opened[at].closer, own))
            elif literal := integers.literal(word):
                found.add(size_type(literal.type.name.split()))
            elif word[0].isdigit():
                found.add("float")
            elif is_name(word) and at != own and words[following] not in (".", "->", "::"):
                found.add(self._type_of_name(words, at, following))
        return min(found, key=_BY_RANK.index)

    def _type_of_name(self, words: Sequence[str], at: int, following: int) -> SizeType:
        if words[at] in _GIVING_WIDE and words[following] == "(":
            return "wide"
        if (cast := size_type(words[at : at + 1])) != "unknown" or words[at - 1] in (".", "->"):
            return cast
        local = self._locals.get(words[at])
        outer = (each.type.split() for each in self._outer if each.name == words[at])
        return size_type(local.type if local else next(outer, ()))

    @cached_property
    def _locals(self) -> dict[str, Declared]:
        found: dict[str, Declared] = {}
        for each in self.scopes.locals_at(self._at):
            if each.scope.kind == "(" or self._at > after_value(self.scopes.tokens, each.at):
                found.setdefault(decoded(self.scopes.words[each.at]), each)
        return found

    @cached_property
    def _outer(self) -> list[Variable]:
        path = self.scopes.around[self._at].path
        sources = [self.scopes]
        headers = (self.files.read(header) for header in self.files.included(self.file))
        classes, members = [*path[-1:]], []
        texts = [*headers] if self._is_method else []
        for name in classes:
            title = re.compile(rb"\b(?:class|struct)\b[^;{()]*\b%s\b" % name.encode("latin-1"))
            for scopes in (*sources, *(scopes_of(data) for data in texts if title.search(data))):
                for scope in scopes.opened.values():
                    if scope.kind == "class" and scope.names == (name,):
                        classes += [base for base in scope.bases if base not in classes]
                        own = (
                            d
                            for d in scopes.declared(scope)
                            if self._has_object or "static" in d.type
                        )
                        members += [
                            Variable(decoded(scopes.words[d.at]), "member", " ".join(d.type))
                            for d in own
                        ]
        shared = (d for d in self.scopes.shared if d.scope.kind != "class" and d.at < self._at)
        words = self.scopes.words
        return [
            *members,
            *(Variable(decoded(words[d.at]), "global", " ".join(d.type)) for d in shared),
        ]

    @property
    def _is_method(self) -> bool:
        own = self._function
        return bool(own and own.parent and (own.names[1:] or own.parent.kind == "class"))

    @property
    def _has_object(self) -> bool:
        own = self._function
        return self._is_method and bool(
            own and "static" not in self.scopes.words[own.head : own.opener]
        )

    def _variable(self, declared: Declared) -> Variable:
        own = self.scopes.around[self._at].outwards()
        is_parameter = any(scope.parameters is declared.scope for scope in own)
        name = decoded(self.scopes.words[declared.at])
        return Variable(name, "parameter" if is_parameter else "local", " ".join(declared.type))

    def _body(self) -> range:
        assert self._function is not None
        return range(self._function.opener, self._function.closer)

    def _mentions(self, name: str) -> list[int]:
        words = self.scopes.words
        own = (at for at in self._body() if decoded(words[at]) == name)
        return [
            at for at in own if words[at - 1] not in (".", "->", "::") or words[at - 2] == "this"
        ]

    def _line(self, at: int) -> int:
        return languages.line_at(self.files.read(self.file), self.scopes.tokens.start(at))

    def _declared_later(self, name: str) -> int | None:
        around = (
            s for s in self.scopes.around[self._at].outwards() if s.function and s.kind != "("
        )
        own = (
            d for s in around for d in self.scopes.declared(s) if self.scopes.words[d.at] == name
        )
        return next((self._line(each.at) for each in own), None)

    def _is_outer(self, name: str) -> bool:
        """A name that the function reads and does not declare is in scope, wherever it is from."""
        words = self.scopes.words
        for at in self._mentions(name):
            if all(words[each.at] != name for each in self.scopes.locals_at(at)):
                return True
        macro = re.search(rb"#\s*define\s+%s\b" % name.encode(), self.files.read(self.file))
        return bool(macro) or any(variable.name == name for variable in self._outer)

    def _why_uncaptured(self, local: Declared | None) -> str | None:
        words = self.scopes.words
        name = words[local.at] if local else "this"
        for scope in self.scopes.around[self._at].outwards():
            if scope.kind == "lambda" and (local.at < scope.head if local else self._has_object):
                own = words[scope.head + 1 : self.scopes.opened[scope.head].closer]
                if name not in own and own[:2] not in (["&"], ["="], ["&", ","], ["=", ","]):
                    return f"the lambda does not capture {name}"
        return None

    def _why_unset(self, local: Declared) -> str | None:
        name = self.scopes.words[local.at]
        is_set = local.scope.kind == "(" or any(
            local.at < at < self._at for at in self._mentions(name)
        )
        return None if is_set or size_type(local.type) == "unknown" else f"{name} has no value yet"

    def _why_changed(self, name: str, local: Declared | None) -> str | None:
        scopes, tokens, words = self.scopes, self.scopes.tokens, self.scopes.words
        loops = [
            loop
            for loop in self._loops()
            if not local or local.at < loop.start or local.scope.opener == loop.start
        ]
        changes = []
        for at in self._mentions(name):
            meant = next((each for each in scopes.locals_at(at) if words[each.at] == name), None)
            if meant == local and is_assigned(scopes, at) and not (local and at == local.at):
                end = after_value(tokens, at)
                changes.append(Assignment(end, self._line(at), any(at in loop for loop in loops)))
        variable = self._variable(local) if local else Variable(name, "member")
        value = words[local.at + 1 : after_value(tokens, local.at)] if local else []
        empty = variable.kind == "local" and not any(map(is_name, value))
        return why_changed(variable, empty, changes, self._at)

    def _loops(self) -> Iterator[range]:
        scopes, words = self.scopes, self.scopes.words
        for own in scopes.controls(self._at):
            if words[own.opener - 1] in ("for", "while"):
                yield range(own.opener, scopes.end_of_statement(own.opener - 1))
        blocks: Iterator[Scope] = scopes.around[self._at].outwards()
        for block in (scope for scope in blocks if words[scope.opener - 1] == "do"):
            yield range(block.opener, scopes.end_of_statement(block.closer + 1))
