"""Tell an equality that reads a field of the plan from one that states a rule about it."""

import re
from collections.abc import Iterator
from math import prod

from tuner.source.cpp.tokens import is_name
from tuner.writeback.expectations.flow import ARITHMETIC, ASSIGNS, Flow, is_conversion
from tuner.writeback.expectations.literals import Expected, Literal
from tuner.writeback.expectations.syntax import Range, Syntax

_OPERATORS = frozenset("% / + - * & | ^ << < > <= >= == != && || ! ?".split())  # noqa: SIM905
_STATUS = re.compile(r"(?i:status|errno|error)|(\b|_)(ret|rc|ok|err)(\b|_|[A-Z])|[a-z]Ret\b")
_FAILED = (-1, 2**32 - 1, 2**64 - 1)  # `GRAPH_FAILED`, or a field that was never set
_FOLDS = frozenset(["accumulate", "reduce", "count", "count_if", "inner_product"])


def is_status(expression: str, old: Expected, new: Expected) -> bool:
    """Also where one of the two is no plan at all."""
    if isinstance(new, str | tuple):
        return not (old and new)
    last = re.split(r"\.|->", expression)[-1]
    return old in _FAILED or new in _FAILED or bool(_STATUS.search(last))


def restates_input(expression: str, old: Expected, others: list[Literal]) -> bool:
    """Whether it expects a total that is the size of a shape in its case."""
    shapes = (literal.value for literal in others if isinstance(literal.value, tuple))
    last = re.split(r"\.|->", expression)[-1]
    return "total" in last.lower() and any(prod(shape) == old for shape in shapes)


def is_computed(flow: Flow, syntax: Syntax, expression: Range) -> bool:
    """Whether the test works a number out, there or in a variable or a helper."""
    waiting = [(syntax, expression)]
    for home, part in waiting:  # which grows
        if any(_computes(home, index, part.first) for index in home.level(part)):
            return True
        waiting += [found for found in _origins(flow, home, part) if found not in waiting]
    return False


def _computes(syntax: Syntax, index: int, first: int) -> bool:
    word = syntax.words[index]
    if word == "(":
        name = syntax.words[syntax.callee(index)]
        return bool(ARITHMETIC.fullmatch(name)) or name in _FOLDS
    if word in ("*", "&") and index == first:
        return False
    is_operator = word in _OPERATORS and index not in syntax.partner
    return is_operator or word in ASSIGNS or word in ("++", "--")


def _origins(flow: Flow, syntax: Syntax, part: Range) -> Iterator[tuple[Syntax, Range]]:
    """The expressions that `part` takes its value from."""
    words, last = syntax.words, part.stop - 1
    if words[last] == ")" and (opener := syntax.partner.get(last)):
        name = words[syntax.callee(opener)]
        if is_conversion(name) or (name != "*" and not is_name(name)) or name == "return":
            yield syntax, syntax.inside(opener)
        for home, function in flow.definitions(syntax, opener):
            for index in home.places.get("return", ()):
                if home.function_at(index) == function:
                    yield home, Range(index + 1, home.clause(index).stop)
    elif is_name(words[last]):
        is_member = words[last - 1] in (".", "->")
        owner = None if is_member else syntax.function_at(last)
        scope = owner.body if owner else syntax.inside(0)
        for index in syntax.places[words[last]]:
            if index in range(*scope) and is_member == (words[index - 1] in (".", "->")):
                yield from ((syntax, value) for value in _assigned(syntax, index))
        for place, item in enumerate(syntax.items(owner.parameters) if owner else ()):
            if owner and (parameter := syntax.name_in(item)) and words[parameter] == words[last]:
                for user in flow.users(syntax):
                    calls = (user.items(opener) for opener in user.calls(owner))
                    yield from ((user, own[place]) for own in calls if place < len(own))


def _assigned(syntax: Syntax, name: int) -> Iterator[Range]:
    """An update such as `+=` comes with its sign."""
    words, after = syntax.words, name + 1
    if words[after] in ASSIGNS or words[after] in ("++", "--"):
        yield Range(after + (words[after] == "="), syntax.clause(name).stop)
    elif words[name - 1] in ("++", "--"):
        yield Range(name - 1, after)
    elif words[after] in "({" and syntax.is_declared(name):
        yield syntax.inside(after)
