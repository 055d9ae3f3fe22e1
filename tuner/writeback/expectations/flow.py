"""Follow a literal through a test's variables, helpers and tables, to all that reads it.

Where the text leaves a doubt, the value is taken to go everywhere that it might. What leaves the
tests' own code counts as an input.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tuner.source import languages
from tuner.source.cpp.integers import built_in
from tuner.source.cpp.scopes import CONTROLS
from tuner.source.cpp.tokens import is_name
from tuner.writeback.expectations.syntax import Function, Range, Syntax

ASSERTION = re.compile(r"(EXPECT|ASSERT)_\w+")
EQUALITY = re.compile(r"(EXPECT|ASSERT)_(EQ|STREQ|FLOAT_EQ|DOUBLE_EQ)")
# The stand-in's. After its input, it takes the status and the plan that are expected.
EXECUTOR = re.compile(r"ExecuteTestCase\w*")
ARITHMETIC = re.compile(r"(?i)(ceil|floor|round|align|div|min|max|abs)(div|align|up|down|to|_)*")
ASSIGNS = frozenset(["=", "+=", "-=", "*=", "/=", "%=", "|=", "&=", "^=", "<<="])
_CONVERTS = re.compile(r"\w+_cast|float|double|string(_view)?|vector|array|move|ValuesIn")
_GROUPS = frozenset(["Values", "make_tuple", "make_pair", "tuple", "pair"])
_PRINTS = re.compile(r"cout|cerr|clog|f?printf|SCOPED_TRACE|ADD_FAILURE|FAIL|(EXPECT|ASSERT)_\w+")
_BEFORE_WHOLE = frozenset(["(", "{", ",", "=", "return", "?", ":", ")", ";"])
_AFTER_WHOLE = frozenset([")", "}", ",", ";", ":"])
_MAX_DEPTH = 6  # of braces around a value; it also ends a value that is put into itself


class Reader(NamedTuple):
    """One argument of an assertion."""

    syntax: Syntax
    opener: int
    side: int
    exact: bool  # whether the argument is the value itself, not something worked out from it

    @property
    def macro(self) -> str:
        return self.syntax.words[self.opener - 1]

    @property
    def is_equality(self) -> bool:
        return bool(EQUALITY.fullmatch(self.macro) or EXECUTOR.fullmatch(self.macro))


@dataclass
class Reach:
    readers: set[Reader] = field(default_factory=set)
    input: str | None = None  # the file and line where the value leaves the tests


class _Value(NamedTuple):
    """An expression that holds the value."""

    syntax: Syntax
    tokens: Range
    path: tuple[int | str | None, ...] = ()  # its place or name in each aggregate, if known
    exact: bool = True

    def at(self, first: int, stop: int) -> "_Value":
        return self._replace(tokens=Range(first, stop))

    def within(self, step: int | str | None) -> "_Value":
        return self._replace(path=(step, *self.path))

    def taken_out(self) -> "_Value":
        return self._replace(path=self.path[1:], exact=self.exact and bool(self.path))

    def may_be(self, step: int) -> bool:
        return not (self.path and isinstance(self.path[0], int) and self.path[0] != step)


_Next = Iterator[_Value | Reader | None]  # None where it becomes an input


def is_conversion(name: str) -> bool:
    return bool(_CONVERTS.fullmatch(name) or built_in((name,)))


class Flow:
    def __init__(self, files: Sequence[Syntax]) -> None:
        self._files = files
        self._helpers = [syntax for syntax in files if not syntax.cases]

    def reach(self, syntax: Syntax, tokens: Range) -> Reach:
        reach, waiting, seen = Reach(), [_Value(syntax, tokens)], set[_Value]()
        for value in waiting:  # which grows
            for found in self._next(value) if len(value.path) <= _MAX_DEPTH else [None]:
                if isinstance(found, Reader):
                    reach.readers.add(found)
                elif found is None:
                    where = f"{value.syntax.file}:{value.syntax.line(value.tokens.first)}"
                    reach.input = reach.input or where
                elif found not in seen:
                    seen.add(found)
                    waiting.append(found)
        return reach

    def definitions(self, syntax: Syntax, opener: int) -> list[tuple[Syntax, Function]]:
        """The functions that a call may mean."""
        name, count = syntax.words[syntax.callee(opener)], len(syntax.items(opener))
        for files in ([syntax], self._helpers):
            named = ((s, f) for s in files for f in s.functions if f.name == name)
            long = [
                (s, f, p[count:]) for s, f in named if len(p := s.items(f.parameters)) >= count
            ]
            fit = [(s, f) for s, f, more in long if all("=" in s.words[slice(*p)] for p in more)]
            if long:  # a header may have the defaults
                return fit or [(s, f) for s, f, _ in long]
        return []

    def users(self, syntax: Syntax) -> Sequence[Syntax]:
        """The files that may name what this one defines."""
        return [syntax] if syntax.cases and not languages.is_header(syntax.file) else self._files

    def _next(self, value: _Value) -> _Next:
        syntax, (first, stop) = value.syntax, value.tokens
        words, parent = syntax.words, syntax.parents[first]
        if words[stop] in (".", "->", "["):
            yield from self._part(value)
            return
        if words[stop] in ASSIGNS:  # it is written, not read
            return
        if words[first] == "{" and words[first - 1] not in _BEFORE_WHOLE:  # a type, or a name
            yield from self._element(value, first)
            return
        if words[first - 1] not in _BEFORE_WHOLE or words[stop] not in _AFTER_WHOLE:
            value = value._replace(exact=False)
        clause = syntax.clause(first)
        before = [*syntax.level(Range(clause.first, first))]
        sign = next((index for index in before if words[index] in ASSIGNS), None)
        streamed = any(words[index] == "<<" for index in before)
        if streamed and any(_PRINTS.fullmatch(words[index]) for index in before):
            return
        if sign and words[clause.first] == ".":
            yield from self._element(value.within(words[clause.first + 1]), parent)
        elif sign:
            yield from self._stored(value._replace(exact=value.exact and words[sign] == "="), sign)
        elif words[clause.first] == "return":
            yield from self._returned(value)
        elif parent in syntax.blocks:
            if streamed:
                yield from self._stored(value, next(i for i in before if words[i] == "<<"))
        else:
            items = syntax.items(parent)
            place = sum(item.stop <= first for item in items)
            if words[parent] == "{":
                yield from self._element(value.within(place), parent)
            elif words[parent] == "(":
                yield from self._argument(value, parent, place)
            else:  # an index, a length or a template's argument
                yield None

    def _part(self, value: _Value) -> _Next:
        """An element or a member is taken."""
        syntax, (first, stop) = value.syntax, value.tokens
        words, name = syntax.words, syntax.words[stop + 1]
        if words[stop] == "[":
            if not (name.isdecimal() and words[stop + 2] == "]") or value.may_be(int(name)):
                yield value.taken_out().at(first, syntax.partner[stop] + 1)
        elif words[stop + 2] == "(":
            called = value.at(first, syntax.partner[stop + 2] + 1)
            if name in ("at", "front", "back"):
                yield called.taken_out()
            elif name in ("c_str", "data", "begin", "end", "value", "str"):
                yield called
            elif name not in ("size", "length", "empty", "push_back", "emplace_back", "clear"):
                yield None if value.path else called._replace(exact=False)
        else:
            step = value.path[0] if value.path else None
            places = {"first": {0}, "second": {1}}.get(name) or next(
                (s.members[name] for s in (syntax, *self._helpers) if name in s.members), None
            )
            if step in (name, None) or (isinstance(step, int) and step in (places or {step})):
                yield value.taken_out().at(first, stop + 2)

    def _element(self, value: _Value, opener: int) -> _Next:
        """Of what a bracket constructs, or initialises."""
        syntax, stop = value.syntax, value.syntax.partner[opener] + 1
        name = syntax.callee(opener)
        if syntax.words[name] == "]" or syntax.is_declared(name):
            yield from self._stored(value, opener)
        elif is_name(syntax.words[name]) and syntax.words[name] != "return":
            yield value.at(syntax.start_of_name(name), stop)
        else:
            yield value.at(opener, stop)

    def _argument(self, value: _Value, opener: int, place: int) -> _Next:
        syntax, words = value.syntax, value.syntax.words
        callee, stop = syntax.callee(opener), syntax.partner[opener] + 1
        name, call = words[callee], value.at(syntax.start_of_name(callee), stop)
        colon = next((i for i in syntax.level(syntax.inside(opener)) if words[i] == ":"), None)
        if name == "for" and colon:
            yield from self._stored(value.taken_out(), colon)
        elif name in ("for", "while"):  # a loop that asserts nothing may build an input
            body = words[stop : syntax.partner.get(stop, syntax.clause(stop).stop)]
            yield from [None] * (not any(map(ASSERTION.fullmatch, body)))
        elif name in CONTROLS or name == "sizeof" or syntax.has_parameters(opener):
            return
        elif not is_name(name) or name == "return":
            yield value.at(opener, stop)
        elif functions := not ARITHMETIC.fullmatch(name) and self.definitions(syntax, opener):
            for home, function in functions:
                if parameter := home.name_in(home.items(function.parameters)[place]):
                    yield from _uses(value, home, home.words[parameter], function.body)
        elif ASSERTION.fullmatch(name) or (place and EXECUTOR.fullmatch(name)):
            # Braces may be doubled, or hold one number.
            yield Reader(syntax, opener, place, value.exact and not any(value.path))
        elif started := [*_started(syntax, opener, place)]:
            for function, parameter in started:
                yield from _uses(value, syntax, syntax.words[parameter], function.body)
        elif name.startswith("INSTANTIATE_"):
            yield from _parameters(value.taken_out(), words[syntax.items(opener)[1].first])
        elif name in ("push_back", "emplace_back"):
            row = value.within(place) if len(syntax.items(opener)) > 1 else value
            yield from self._stored(row.within(None), callee - 1)
        elif name == "get" and words[callee + 2].isdecimal():
            yield from [call.taken_out()] * value.may_be(int(words[callee + 2]))
        elif name in _GROUPS:
            yield call.within(place)
        elif is_conversion(name):
            yield call
        elif ARITHMETIC.fullmatch(name) or name == "to_string":
            yield call._replace(exact=False)
        elif syntax.is_declared(callee) and is_conversion(words[syntax.callee(callee)]):
            yield from self._stored(value, opener)
        elif not _PRINTS.fullmatch(name):
            yield None

    def _stored(self, value: _Value, sign: int) -> _Next:
        """In what stands before `sign`."""
        syntax, words, name = value.syntax, value.syntax.words, sign - 1
        steps: list[str | None] = []
        while words[name] == "]" or words[name - 1] in (".", "->"):
            steps.append(None if words[name] == "]" else words[name])
            name = syntax.partner.get(name, name) - 1 if words[name] == "]" else name - 2
        if steps and words[name] in ("auto", "&", "&&"):
            for place, item in enumerate(syntax.items(name + 1)):
                if value.may_be(place):
                    yield from self._variable(value.taken_out(), item.first)
        elif syntax.is_declared(name) or words[name - 1] == ",":
            yield from self._variable(value, name)
        else:
            value = value._replace(path=(*reversed(steps), *value.path))
            known = [i for i in syntax.places[words[name]] if i < name and syntax.is_declared(i)]
            own = [i for i in known if name < _scope(syntax, i).stop] or known
            if not own or "*" in words[own[-1] - 2 : own[-1]] or words[own[-1] - 1] == "&":
                yield None  # others may see it
            else:
                yield from self._variable(value, own[-1])

    def _variable(self, value: _Value, name: int) -> _Next:
        syntax, word = value.syntax, value.syntax.words[name]
        if syntax.function_at(name):
            yield from _uses(value, syntax, word, _scope(syntax, name))
            return
        is_member = syntax.is_struct(syntax.parents[name])
        if is_member and word in syntax.members:
            yield None  # a default of a struct, which may be handed to the tiling whole
        for user in self.users(syntax):
            yield from _uses(value, user, word, user.inside(0))

    def _returned(self, value: _Value) -> _Next:
        function = value.syntax.function_at(value.tokens.first)
        if function is None or function.name == "]":
            yield None
            return
        for user in self.users(value.syntax):
            for opener in user.calls(function):
                first = user.start_of_name(user.callee(opener))
                yield value._replace(syntax=user).at(first, user.partner[opener] + 1)


def _scope(syntax: Syntax, name: int) -> Range:
    """Of a variable, from its declaration on."""
    parent = syntax.parents[name]
    while parent not in syntax.blocks and syntax.words[parent] != "(":
        parent = syntax.parents[parent]
    stop = syntax.partner[parent]
    if parent not in syntax.blocks:  # a parameter, or a loop's variable
        rest = syntax.level(Range(stop + 1, len(syntax.words)))
        end = next((i for i in rest if syntax.words[i] in ";{"), stop)
        stop = syntax.partner.get(end, end)
    return Range(name + 1, stop)


def _uses(value: _Value, syntax: Syntax, name: str, scope: Range) -> Iterator[_Value]:
    """Also in the macros that are used there."""
    scopes = [scope] + [
        macro.body
        for macro in syntax.macros
        if name not in syntax.words[slice(*syntax.inside(macro.parameters))]
        and any(scope.first <= opener < scope.stop for opener in syntax.calls(macro))
    ]
    for index in syntax.places.get(name, ()):
        is_member = syntax.words[index - 1] in (".", "->")
        if not is_member and any(first <= index < stop for first, stop in scopes):
            yield value._replace(syntax=syntax).at(syntax.start_of_name(index), index + 1)


def _started(syntax: Syntax, opener: int, place: int) -> Iterator[tuple[Function, int]]:
    """The parameter that an argument of `std::thread(function, ...)` becomes."""
    name = syntax.words[opener + 1]
    for function in syntax.functions if place and syntax.words[opener + 2] == "," else ():
        own = syntax.items(function.parameters) if function.name == name else []
        if len(own) == len(syntax.items(opener)) - 1 and (found := syntax.name_in(own[place - 1])):
            yield function, found


def _parameters(value: _Value, suite: str) -> Iterator[_Value]:
    """Where the cases of a suite take their row of its table."""
    syntax = value.syntax
    for index in syntax.places.get("GetParam", ()):
        case = syntax.case_at(index)
        if case is None or syntax.words[case.parameters + 1] == suite:
            yield value.at(index, index + 3)
