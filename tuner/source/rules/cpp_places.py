"""What is in scope at a token of C++, and whether an expression has a value there."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from tuner.source import languages
from tuner.source.cpp.declarations import after_value
from tuner.source.cpp.scopes import Declared, Scope, Scopes, scopes_of
from tuner.source.cpp.tokens import decoded, is_name
from tuner.source.rules.cpp_contexts import is_assigned, mutation_at
from tuner.source.rules.cpp_sizes import size_names, size_type
from tuner.source.rules.files import Files
from tuner.source.rules.parts import Assignment, Mutation, Variable, VariableKind, why_changed

_CAPTURING_ALL = (["&"], ["="], ["&", ","], ["=", ","])


class Place:
    def __init__(self, file: Path, files: Files, at: int) -> None:
        self._file, self._files, self._at = file, files, at
        self.scopes = scopes_of(files.read(file))
        self._words, self._around = self.scopes.words, [*self.scopes.around[at].outwards()]
        self._function = self._around[0].function

    def variables(self) -> tuple[Variable, ...]:
        """Nearest first. Those of namespaces are only this file's."""
        found: dict[str, Variable] = {}
        for variable in (*map(self._local, self._locals.values()), *self._outer):
            found.setdefault(variable.name, variable)
        return (*found.values(),)

    def type_of(self, name: str) -> Sequence[str]:
        if local := self._locals.get(name):
            return local.type
        return next((each.type.split() for each in self._outer if each.name == name), ())

    def why_no_value(self, expression: str) -> str | None:
        if "*" in self.type_of(expression.strip()):
            return f"{expression.strip()} is a pointer, and no size"
        return next(filter(None, map(self._why_not, size_names(expression) or ())), None)

    def mutations(self, expression: str) -> Iterator[Mutation]:
        """Those in the function that start from one of the expression's variables."""
        lambdas = [scope.head for scope in self._around if scope.kind == "lambda"]
        for name in size_names(re.sub(r"\bthis\s*->", "", expression)) or ():
            local = self._locals.get(name)
            declared = local.at if local else -1
            # A lambda may be called at any time after its start.
            later = [range(head, len(self._words)) for head in lambdas if declared < head]
            repeated = [*self._loops_inside(local), *later]
            for at, meant in self._mentions(name):
                if meant == local and at != declared:
                    any_time = any(at in tokens for tokens in repeated)
                    yield from filter(
                        None, [mutation_at(self.scopes, at, self._line(at), any_time)]
                    )

    def _why_not(self, name: str) -> str | None:
        if local := self._locals.get(name):
            cause = self._why_hiding(local) or self._why_uncaptured(local)
            cause = cause or self._why_unset(local)
            return cause or self._why_changed(name, local)
        if line := self._declared_later(name):
            return f"{name} is declared only on line {line}"
        if not (self._has_object if name == "this" else self._is_outer(name)):
            return f"{name} is not in scope"
        return self._why_uncaptured(None) or self._why_changed(name, None)

    @cached_property
    def _locals(self) -> dict[str, Declared]:
        found: dict[str, Declared] = {}
        for each in self.scopes.locals_at(self._at):
            if each.scope.kind == "(" or self._at > after_value(self.scopes.tokens, each.at):
                found.setdefault(decoded(self._words[each.at]), each)
        return found

    def _local(self, declared: Declared) -> Variable:
        is_parameter = any(scope.parameters is declared.scope for scope in self._around)
        return _variable(self.scopes, declared, "parameter" if is_parameter else "local")

    @cached_property
    def _outer(self) -> list[Variable]:
        shared = (d for d in self.scopes.shared if d.scope.kind != "class" and d.at < self._at)
        return [*self._members(), *(_variable(self.scopes, each, "global") for each in shared)]

    def _members(self) -> Iterator[Variable]:
        for scopes, scope in self.classes:
            for each in scopes.declared(scope):
                if self._has_object or "static" in each.type:
                    yield _variable(scopes, each, "member")

    @cached_property
    def classes(self) -> list[tuple[Scopes, Scope]]:
        """A method's class and then its bases, which headers may define."""
        names, found = [*self._around[0].path[-1:]] if self._is_method else [], []
        for name in names:
            title = re.compile(rb"\b(?:class|struct)\b[^;{()]*\b%s\b" % name.encode("latin-1"))
            for scopes in (scopes_of(data) for data in self.texts() if title.search(data)):
                for scope in scopes.opened.values():
                    if scope.kind == "class" and scope.names == (name,):
                        names += [base for base in scope.bases if base not in names]
                        found.append((scopes, scope))
        return found

    def texts(self) -> Iterator[bytes]:
        """Of its file, and then of the headers that it includes."""
        return map(self._files.read, (self._file, *self._files.included(self._file)))

    @property
    def _is_method(self) -> bool:
        own = self._function
        return bool(own and own.parent and (own.names[1:] or own.parent.kind == "class"))

    @property
    def _has_object(self) -> bool:
        own = self._function
        return self._is_method and bool(own and "static" not in self._words[own.head : own.opener])

    def _mentions(self, name: str) -> Iterator[tuple[int, Declared | None]]:
        """Each in the function, with the local variable that it means."""
        assert self._function is not None
        words = self._words
        for at in range(self._function.opener, self._function.closer):
            is_own = words[at - 1] not in (".", "->", "::") or words[at - 2] == "this"
            if is_own and decoded(words[at]) == name:
                near = self.scopes.locals_at(at)
                yield at, next((each for each in near if words[each.at] == words[at]), None)

    def _line(self, at: int) -> int:
        return languages.line_at(self._files.read(self._file), self.scopes.tokens.start(at))

    def _declared_later(self, name: str) -> int | None:
        blocks = (scope for scope in self._around if scope.function and scope.kind != "(")
        own = (each.at for scope in blocks for each in self.scopes.declared(scope))
        return next((self._line(at) for at in own if self._words[at] == name), None)

    def _is_outer(self, name: str) -> bool:
        """A name that the function reads and does not declare is in scope, wherever it is from."""
        own = (at for at, local in self._mentions(name) if not local)
        if any(self._words[at + 1] != "(" for at in own) or self.type_of(name):
            return True
        macro = re.compile(rb"#\s*define\s+%s\b" % re.escape(name.encode()))
        for number, data in enumerate(self.texts()):
            shared = scopes_of(data).shared if number and name.encode() in data else []
            names = (scopes_of(data).words[d.at] for d in shared if d.scope.kind != "class")
            if macro.search(data) or name in names:
                return True
        return False

    def _why_hiding(self, local: Declared) -> str | None:
        name = self._words[local.at]
        others = (d for d in self.scopes.locals_at(self._at) if d.scope is not local.scope)
        for other in (d for d in others if d.at < local.at and self._words[d.at] == name):
            return f"{name} here hides the {name} of line {self._line(other.at)}"
        own = self._function
        is_inner = own and local.scope not in (own, own.parameters)
        outer = next((each for each in self._outer if is_inner and each.name == name), None)
        return outer and f"{name} here hides the {outer.kind} {name}"

    def _why_uncaptured(self, local: Declared | None) -> str | None:
        name = self._words[local.at] if local else "this"
        for scope in self._around:
            if scope.kind == "lambda" and (local.at < scope.head if local else self._has_object):
                own = self._words[scope.head + 1 : self.scopes.opened[scope.head].closer]
                if name not in own and own[:2] not in _CAPTURING_ALL:
                    return f"the lambda does not capture {name}"
                if (name, "=") in pairwise(own):
                    return f"the lambda has its own {name}"
        return None

    def _why_unset(self, local: Declared) -> str | None:
        """Any mention may set it, as by its address."""
        name, is_number = self._words[local.at], size_type(local.type) != "unknown"
        is_bare = local.scope.kind != "(" and self._words[local.at + 1] in (";", ",")
        is_set = any(local.at < at < self._at for at, _ in self._mentions(name))
        return f"{name} has no value yet" if is_number and is_bare and not is_set else None

    def _why_changed(self, name: str, local: Declared | None) -> str | None:
        tokens, loops = self.scopes.tokens, self._loops_inside(local)
        changes = [
            Assignment(after_value(tokens, at), self._line(at), any(at in loop for loop in loops))
            for at, meant in self._mentions(name)
            if meant == local and is_assigned(self.scopes, at) and not (local and at == local.at)
        ]
        variable = self._local(local) if local else Variable(name, "member")
        value = self._words[local.at + 1 : after_value(tokens, local.at)] if local else []
        is_empty = variable.kind == "local" and not any(map(is_name, value))
        return why_changed(variable, is_empty, changes, self._at)

    def _loops_inside(self, local: Declared | None) -> list[range]:
        """Those around the read in whose rounds a variable lives on."""
        return [loop for loop in self._loops() if not local or local.scope.opener <= loop.start]

    def _loops(self) -> Iterator[range]:
        scopes = self.scopes
        for own in scopes.controls(self._at):
            if self._words[own.opener - 1] in ("for", "while"):
                yield range(own.opener, scopes.end_of_statement(own.opener - 1))
        for block in (scope for scope in self._around if self._words[scope.opener - 1] == "do"):
            yield range(block.opener, scopes.end_of_statement(block.closer + 1))
        body = range(self._function.opener, self._function.closer) if self._function else range(0)
        labels = {self._words[at]: at for at in body if self._words[at + 1] == ":"}
        for at in (at for at in body if self._words[at] == "goto"):
            if self._at in (loop := range(labels.get(self._words[at + 1], at), at)):
                yield loop


def _variable(scopes: Scopes, declared: Declared, kind: VariableKind) -> Variable:
    return Variable(decoded(scopes.words[declared.at]), kind, " ".join(declared.type))
