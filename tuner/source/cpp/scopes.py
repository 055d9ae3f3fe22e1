"""The brackets around each token, what they enclose, and the variables that they declare."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from typing import Literal, NamedTuple

from tuner.source.cpp.declarations import after_value, heading
from tuner.source.cpp.tokens import ATTRIBUTES, CLOSERS, Tokens, is_name, tokenize

Kind = Literal["namespace", "class", "enum", "function", "lambda", "block", "list", "(", "["]

CONTROLS = frozenset(["for", "while", "if", "switch", "catch"])
_CLASS_KEYS = frozenset(["class", "struct", "union"])
_LABELS = frozenset(["case", "default", "public", "private", "protected"])
_NO_FUNCTIONS = ATTRIBUTES | {"noexcept", "throw", "decltype", "__launch_bounds__", "requires"}


@dataclass(eq=False)
class Scope:
    """A pair of brackets, or the whole file. All numbers are indices of tokens."""

    kind: Kind
    parent: "Scope | None"
    head: int  # where the statement that it is part of starts
    opener: int
    closer: int
    statements: list[int] = field(default_factory=list)
    names: tuple[str, ...] = ()  # a namespace's, a class's, or a function's with its qualifiers
    parameters: "Scope | None" = None
    bases: tuple[str, ...] = ()

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    @cached_property
    def function(self) -> "Scope | None":
        """The outermost one around it."""
        around = [scope for scope in self.outwards() if scope.kind in ("function", "lambda")]
        return around[-1] if around else None

    @cached_property
    def path(self) -> tuple[str, ...]:
        """The namespaces and classes whose names it sees."""
        own = self.names[:-1] if self.kind == "function" else self.names
        return (*(self.parent.path if self.parent else ()), *own)


class Declared(NamedTuple):
    at: int
    type: tuple[str, ...]  # with its qualifiers, and `*` for a pointer or an array
    scope: Scope
    statement: int


class Scopes:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens, self.words = tokens, tokens.words
        self.file = scope = Scope("namespace", None, 0, -1, tokens.count, [0])
        self.around: list[Scope] = []  # for each token; a bracket is outside its own pair
        self.statement: list[int] = []  # for each token, the first of its statement in `around`
        self.opened: dict[int, Scope] = {}
        self.declared = cache(self._declared)
        branches: list[Scope] = []
        for at, word in enumerate(self.words):
            if word in (")", "]", "}"):
                scope = self._closed(scope, at)
            self.around.append(scope)
            self.statement.append(start := scope.statements[-1])
            if word in CLOSERS:
                scope = self.opened[at] = self._opened(scope, at)
            elif (word == ";" and at < tokens.count) or (
                word == ":" and self.words[start] in _LABELS
            ):
                scope.statements.append(at + 1)
            elif word[0] == "#":
                # Each branch may open the same function, with other parameters.
                directive = word[1:].lstrip()
                if directive.startswith("if"):
                    branches.append(scope)
                elif directive.startswith("el") and branches:
                    scope = branches[-1]
                elif directive.startswith("endif") and branches:
                    branches.pop()
                if start == at or scope is not self.around[at]:
                    scope.statements.append(at + 1)

    def outer(self, start: int, stop: int) -> list[int]:
        """The tokens between two, but for those in brackets or among a template's parameters."""
        found = []
        while start < stop:
            if self.words[start] == "template" and self.words[start + 1] == "<":
                start = self.tokens.after_angles(start + 1) or start + 1
                continue
            found.append(start)
            start = self.opened[start].closer + 1 if start in self.opened else start + 1
        return found

    def end_of_statement(self, at: int) -> int:
        """The last token of the statement at `at`, with all that it controls."""
        words = self.words
        while words[at][0] == "#" or words[at] in ("else", "do"):
            at += 1
        if words[at] == "{":
            return self.opened[at].closer
        if words[at] in CONTROLS and (own := self.opened.get(at + 1) or self.opened.get(at + 2)):
            end = self.end_of_statement(own.closer + 1)
            has_else = words[at] == "if" and words[end + 1] == "else"
            return self.end_of_statement(end + 1) if has_else else end
        while words[at] not in (";", "}"):
            at = self.opened[at].closer + 1 if at in self.opened else at + 1
        return min(at, self.tokens.count)

    def controls(self, at: int) -> Iterator[Scope]:
        """The brackets of each `for`, `while` or `if` whose statement holds a token."""
        function = self.around[at].function
        for index in reversed(range(function.opener, at)) if function else ():
            own = self.opened.get(index + 1) if self.words[index] in CONTROLS else None
            if own and at <= self.end_of_statement(index):
                yield own

    def _closed(self, scope: Scope, at: int) -> Scope:
        for own in scope.outwards():
            if own.parent and CLOSERS[self.words[own.opener]] == self.words[at]:
                own.closer = at
                if own.kind in ("namespace", "function", "block"):
                    own.parent.statements.append(at + 1)
                return own.parent
            if self.words[at] != "}":
                break
        return scope

    def _opened(self, parent: Scope, at: int) -> Scope:
        word = self.words[at]
        kind: Kind = "(" if word == "(" else "[" if word == "[" else "list"
        scope = Scope(kind, parent, parent.statements[-1], at, self.tokens.count, [at + 1])
        if word == "{":
            # An element of a long table has nothing before it to tell.
            is_element = parent.kind == "list" and self.words[at - 1] in (",", "{")
            self._classify(scope, parent, [] if is_element else self.outer(scope.head, at))
        return scope

    def _classify(self, scope: Scope, parent: Scope, outer: list[int]) -> None:
        words, before = [self.words[at] for at in outer], self.words[scope.opener - 1]
        assigns = "=" in words and "operator" not in words
        calls = [at for at in outer if self.words[at] == "(" and self._is_function_name(at - 1)]
        key = next((n for n, word in enumerate(words) if word in _CLASS_KEYS), None)
        if (capture := self._capture(outer)) is not None:
            scope.kind, scope.head = "lambda", capture
            scope.parameters = self.opened.get(self.opened[capture].closer + 1)
        elif parent.kind in ("(", "[", "list") or assigns:
            return
        elif "namespace" in words or words[-2:] == ["extern", '"']:
            scope.kind = "namespace"
            named = words[words.index("namespace") + 1 :] if "namespace" in words else []
            scope.names = () if "inline" in words else (*filter(is_name, named),)
        elif "enum" in words and before != ")":
            scope.kind = "enum"
            scope.names = (words[key + 1],) if key is not None and words[key + 1 :] else ()
        elif key is not None and not (calls and calls[-1] > outer[key] + 2):
            scope.kind, own = "class", words[key + 1 :]
            colon = own.index(":") if ":" in own else len(own)
            title = own[: min(colon, own.index("<") if "<" in own else colon)]
            scope.names = (*[word for word in title if is_name(word) and word != "final"][-1:],)
            scope.bases = (*filter(is_name, own[colon:]),)
        elif parent.kind in ("function", "lambda", "block"):
            is_macro = len(words) == 1 and before.isupper()
            if not words or before in (")", "else", "do", "try", ":") or is_macro:
                scope.kind = "list" if "return" in words else "block"
        elif calls:
            members = [at for at in outer if self.words[at] == ":" and at > calls[0]]
            if not members or before in (")", "}"):
                opener = [at for at in calls if not members or at < members[0]][-1]
                scope.kind, scope.parameters = "function", self.opened[opener]
                scope.names = self._qualified(opener - 1, outer)

    def _is_function_name(self, at: int) -> bool:
        return self.words[at] not in _NO_FUNCTIONS

    def _capture(self, outer: list[int]) -> int | None:
        """Where the captures start, if the tokens end in a lambda's heading."""
        for at in reversed(outer):
            word, before = self.words[at], self.words[at - 1]
            if word == "[" and self.words[at + 1] != "[":
                indexes = before in (")", "]", ">") or (is_name(before) and before != "return")
                return None if indexes else at
            if word in ("=", ",", "{"):
                break
        return None

    def _qualified(self, at: int, outer: list[int]) -> tuple[str, ...]:
        """`A`, `B` and `f`, of `A<T>::B::f`."""
        words = [self.words[index] for index in outer if index <= at]
        if "operator" in words:
            words = words[: words.index("operator") + 1]
        names = [words.pop()] if words else [""]
        del words[len(words) - (words[-1:] == ["~"]) :]
        while len(words) > 1 and words.pop() == "::":
            depth = 0
            while words and (depth or words[-1] == ">"):
                depth += {">": 1, "<": -1}.get(words.pop(), 0)
            names += words[-1:]
            del words[-1:]
        return (*reversed(names),)

    def _declared(self, scope: Scope) -> list[Declared]:
        """For round brackets, what they would declare as parameters or after a keyword."""
        words, starts = self.words, scope.statements
        is_control = scope.kind == "(" and words[scope.opener - 1] in CONTROLS
        if scope.kind == "enum" or (scope.kind == "(" and not is_control):
            starts = [scope.opener + 1]
            while words[end := after_value(self.tokens, starts[-1])] == ",":
                starts.append(end + 1)
        if scope.kind == "enum":
            return [Declared(at, ("int",), scope, at) for at in starts if is_name(words[at])]
        found = [each for start in starts for each in self._declarators(scope, start)]
        return [each for each in found if not is_control or words[each.at + 1] in "=:{(,;]"]

    def _declarators(self, scope: Scope, start: int) -> Iterator[Declared]:
        words = self.words
        names, marks, at = heading(self.tokens, start)
        if words[at] == "(" and len(names) == 1 and words[start].isupper() and at in self.opened:
            yield from self._declarators(scope, self.opened[at].closer + 1)  # a macro, with no `;`
        spelt = tuple(words[name] for name in names[:-1])
        if words[at] == "[" and names and words[names[-1]] == "auto":
            inner = range(at + 1, self.opened[at].closer, 2)
            yield from (Declared(name, ("auto",), scope, start) for name in inner)
            return
        if not spelt or spelt[-1] in (*_CLASS_KEYS, "enum") or "friend" in spelt:
            return
        while names and words[at] in ("=", ";", ",", ")", "(", "{", "[", ":"):
            is_value = scope.function or words[at + 1][0].isdigit()
            if words[at] == "(" and not is_value:
                return
            yield Declared(names[-1], spelt + marks + ("*",) * (words[at] == "["), scope, start)
            is_parameter = scope.kind == "(" and words[scope.opener - 1] not in CONTROLS
            if is_parameter or words[at := after_value(self.tokens, at)] != ",":
                return
            names, marks, at = heading(self.tokens, at + 1)

    def locals_at(self, at: int) -> Iterator[Declared]:
        """The parameters and local variables that are declared before a token, nearest first."""
        scopes = [*self.controls(at)]
        for scope in self.around[at].outwards():
            if scope.function and scope.kind in ("function", "lambda", "block"):
                scopes += filter(None, [scope, scope.parameters])
        found = (each for scope in scopes for each in self.declared(scope) if each.at <= at)
        return iter(sorted(found, key=lambda each: -each.at))

    @cached_property
    def shared(self) -> list[Declared]:
        """What its namespaces, classes and enums declare."""
        scopes = (self.file, *self.opened.values())
        own = (s for s in scopes if s.kind in ("class", "enum", "namespace"))
        return [each for scope in own for each in self.declared(scope)]


@lru_cache(maxsize=64)
def scopes_of(data: bytes) -> Scopes:
    return Scopes(tokenize(data))
