"""As much of a test file's syntax as it takes to follow a value: brackets, functions, structs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tuner.source import languages
from tuner.source.cpp.scopes import CONTROLS
from tuner.source.cpp.tokens import CLOSERS, end_of_string, is_name, tokenize

_QUALIFIERS = frozenset(["const", "override", "noexcept", "mutable", "final"])
_BEFORE_BLOCK = frozenset([")", ";", "}", "else", "do", "try", *_QUALIFIERS])
_SCOPES = frozenset(["namespace", "struct", "class", "union", "enum"])
_NO_TYPE = frozenset(["return", "else", "case", "new", "do", "throw"])
_IN_TEMPLATE = re.compile(r"\w+|::|[,*&<>]")
_CASE = re.compile(r"(TYPED_)?TEST(_[FP])?")


class Range(NamedTuple):
    """Of tokens."""

    first: int
    stop: int


class Function(NamedTuple):
    """Also a lambda, a macro with parameters, or a test case."""

    name: str
    parameters: int  # the index of its `(`
    body: Range
    is_macro: bool

    @property
    def is_case(self) -> bool:
        return bool(_CASE.fullmatch(self.name))


class Syntax:
    """A macro reads as a variable or a function. Other directives are left out."""

    def __init__(self, file: Path, data: bytes) -> None:
        self.file, self.data = file, data
        tokens = [(";", 0, 0), *_tokens(data), *[(";", len(data), len(data))] * 3]
        self.words = [word for word, _, _ in tokens]
        self.spans = [(start, end) for _, start, end in tokens]
        self.partner: dict[int, int] = {}  # of each bracket, and of a template's `<` and `>`
        self.parents: list[int] = []  # the bracket around each token; 0 stands for the file
        self.blocks = {0}  # the braces that hold statements, not values
        self.places: dict[str, list[int]] = defaultdict(list)
        self._pair()

    def line(self, index: int) -> int:
        return languages.line_at(self.data, self.spans[index][0])

    def inside(self, opener: int) -> Range:
        return Range(opener + 1, self.partner[opener])

    def level(self, part: Range) -> Iterator[int]:
        """The tokens that no bracket within `part` holds. A bracket shows as its opener."""
        index = part.first
        while index < part.stop:
            yield index
            index = max(self.partner.get(index, index), index) + 1

    def items(self, opener: int) -> list[Range]:
        """The arguments, parameters or elements in a bracket."""
        first, stop = whole = self.inside(opener)
        commas = [index for index in self.level(whole) if self.words[index] == ","]
        bounds = zip([first - 1, *commas], [*commas, stop], strict=True)
        return [Range(before + 1, end) for before, end in bounds if before + 1 < end]

    def clause(self, index: int) -> Range:
        """The statement, argument or element around a token, within the nearest bracket."""
        words, partner, parent = self.words, self.partner, self.parents[index]
        first = stop = index
        while (at := first - 1) > parent and words[at] not in (";", ",", "else"):
            opener = min(partner.get(at, at), at)
            if opener < at and (opener in self.blocks or words[opener - 1] in CONTROLS):
                break
            first = opener
        while stop < partner[parent] and words[stop] not in (";", ","):
            stop = max(partner.get(stop, stop), stop) + 1
        return Range(first, min(stop, partner[parent]))

    def callee(self, opener: int) -> int:
        """The token before a bracket, and before any template arguments."""
        before = opener - 1
        return self.partner.get(before, opener) - 1 if self.words[before] == ">" else before

    def start_of_name(self, index: int) -> int:
        while self.words[index - 1] == "::":
            index = self.callee(index - 1) if self._is_type(index - 2) else index - 1
        return index

    def is_declared(self, index: int) -> bool:
        """Whether a type comes before this name."""
        before = index - 1
        while self.words[before] in ("*", "&", "&&"):
            before -= 1
        if not (self._is_type(before) and is_name(self.words[index])):
            return False
        return before == index - 1 or not self._multiplies(before)

    def has_parameters(self, opener: int) -> bool:
        return any(function.parameters == opener for function in self.functions)

    def name_in(self, declaration: Range) -> int | None:
        """The name that a parameter or a member declares."""
        found = None
        for index in self.level(declaration):
            if self.words[index] in ("=", ":"):
                break
            if index > declaration.first and self.is_declared(index):
                found = index
        return found

    def function_at(self, index: int) -> Function | None:
        """The innermost around a token."""
        around = (f for f in reversed(self.functions) if f.parameters < index < f.body.stop)
        return next(around, None)

    def case_at(self, index: int) -> Function | None:
        return next((f for f in self.cases if f.body.first <= index < f.body.stop), None)

    def calls(self, function: Function) -> Iterator[int]:
        """The `(` of each call."""
        for index in self.places.get(function.name, ()):
            opener = (
                self.partner.get(index + 1, 0) + 1 if self.words[index + 1] == "<" else index + 1
            )
            if self.words[opener] == "(" and not self.is_declared(self.start_of_name(index)):
                yield opener

    def is_struct(self, block: int) -> bool:
        head = self.words[self.clause(block).first : block] if block else []
        return block in self.blocks and "(" not in head and bool({"struct", "class"} & {*head})

    @cached_property
    def cases(self) -> list[Function]:
        return [function for function in self.functions if function.is_case]

    @cached_property
    def macros(self) -> list[Function]:
        return [function for function in self.functions if function.is_macro]

    @cached_property
    def functions(self) -> list[Function]:
        found, words = [], self.words
        for block in sorted(self.blocks - {0}):
            if (closer := self._parameters_before(block)) is None:
                continue
            opener = self.partner[closer]
            name = opener - 1
            if words[name] == "]":  # a lambda goes by its variable
                sign = self.partner.get(name, name) - 1
                name = sign - 1 if words[sign] == "=" else name
            if words[name] not in CONTROLS:
                is_macro = words[name - 1] == "define"
                found.append(Function(words[name], opener, self.inside(block), is_macro))
        return found

    @cached_property
    def members(self) -> dict[str, set[int]]:
        """The places that a member has in the file's plain structs."""
        found = defaultdict(set)
        for block in filter(self.is_struct, self.blocks):
            if ":" not in self.words[self.clause(block).first : block]:  # a base's come first
                for place, name in enumerate(self._members(block)):
                    found[name].add(place)
        return dict(found)

    def _members(self, block: int) -> Iterator[str]:
        words, skipped = self.words, False
        for index in self.level(self.inside(block)):
            if words[index] == ";" or index in self.blocks:
                skipped = False
            elif words[index] in ("static", "using", "typedef", "(", "=", *_SCOPES):
                skipped = True
            elif words[index] == ",":
                skipped = False
            elif not skipped and is_name(words[index]) and words[index + 1] in ";,={[":
                yield words[index]

    def _multiplies(self, left: int) -> bool:
        """`a * b` declares only at the start of a statement, a loop or a parameter."""
        parent, head = self.parents[left], self.level(Range(self.clause(left).first, left + 1))
        if not all(self._is_type(i) or self.words[i] in ("::", "<", ":") for i in head):
            return True
        is_loop = self.words[parent - 1] == "for"
        return not (parent in self.blocks or is_loop or self.has_parameters(parent))

    def _is_type(self, index: int) -> bool:
        word = self.words[index]
        return index in self.partner if word == ">" else is_name(word) and word not in _NO_TYPE

    def _parameters_before(self, brace: int) -> int | None:
        """The `)` before a function's body."""
        words, index = self.words, brace - 1
        while words[index] in ("::", "&", "*") or self._is_type(index):
            index = self.partner.get(index, index) - 1
        plain = _QUALIFIERS.issuperset(words[index + 1 : brace])
        index -= words[index] == "->"
        ends = words[index] == ")" and index in self.partner
        return index if ends and (plain or words[index + 1] == "->") else None

    def _pair(self) -> None:
        words, stack, closers = self.words, [0], {**CLOSERS, "<": ">"}
        last = self.partner[0] = len(words) - 3
        for index, word in enumerate(words):
            if word == closers.get(words[stack[-1]]):
                opener = stack.pop()
                self.partner |= {opener: index, index: opener}
            self.parents.append(stack[-1])
            self.places[word].append(index)
            if word in CLOSERS or (word == "<" and self._opens_template(index)):
                self.partner[index] = last  # unless it closes
                if word == "{" and self._opens_block(index):
                    self.blocks.add(index)
                stack.append(index)

    def _opens_template(self, index: int) -> bool:
        depth = 0
        for word in self.words[index : index + 60] if is_name(self.words[index - 1]) else ():
            depth += (word == "<") - (word == ">")
            if not (depth and _IN_TEMPLATE.fullmatch(word)):
                return not depth
        return False

    def _opens_block(self, index: int) -> bool:
        words, before = self.words, index - 1
        if words[before] in _BEFORE_BLOCK or self._parameters_before(index):
            return True
        if words[before] in ("{", ":", ","):
            return words[before] != "," and self.parents[index] in self.blocks
        while words[before] not in ";{}=()":
            before -= 1
        return not _SCOPES.isdisjoint(words[before:index]) or words[index - 1] == '"'


def _tokens(data: bytes) -> Iterator[tuple[str, int, int]]:
    tokens = tokenize(data)
    for index, word in enumerate(tokens.words[: tokens.count]):
        if word[0] != "#":
            yield _token(data, word, tokens.start(index), tokens.end(index))
            continue
        line = tokens.directive(index)
        own = [_token(data, line.words[n], line.start(n), line.end(n)) for n in range(line.count)]
        if line.words[1] != "define" or line.count < 4:
            continue
        start, end = own[0][1], own[-1][2]
        head = [(";", start, start), ("define", start, start), own[2]]
        if line.words[3] == "(" and own[2][2] == own[3][1]:
            body = line.after_brackets(3)
            for token in own[3:body]:
                yield from head
                head = [("auto", *token[1:])] * (token[0] in "(,")
                yield token
            yield from [("{", end, end), *own[body:], (";", end, end), ("}", end, end)]
        else:
            yield from [*head, ("=", start, start), *own[3:], (";", end, end)]


def _token(data: bytes, word: str, start: int, end: int) -> tuple[str, int, int]:
    return word, start, end_of_string(data, start) if word == '"' else end
