"""Write a rule in C++ or C: its names beside the constant, and a call or a conditional a read."""

import re
from collections.abc import Iterator, Sequence

from tuner.source.cpp import integers
from tuner.source.cpp.declarations import after_value
from tuner.source.cpp.scopes import scopes_of
from tuner.source.cpp.tokens import code
from tuner.source.rules import parts
from tuner.source.rules.cpp_contexts import first_qualifier
from tuner.source.rules.cpp_forms import Form, is_c, literal_type, value_text
from tuner.source.rules.cpp_reads import Constant
from tuner.source.rules.cpp_sizes import SizeType
from tuner.source.rules.names import Names
from tuner.source.rules.parts import Replacement, replacing

_STORAGE = ("static", "inline", "constexpr")
_NOT_TYPE = re.compile(
    r"\b(?:static|inline|constexpr|constinit|extern|__constant__)\s+|\[\[.*?\]\]\s*"
)
_EMPTY_LINE = re.compile(rb"\n\s*\n|\r[ \t]*\r")
_SIMPLE = re.compile(r"(?:[\w\s.:+*/%-]|->|\([^()]*\)|\[[^][]*\])+")


class Writer:
    """A piece is a threshold, and the text of its value as the constant's own is spelt."""

    def __init__(
        self,
        constant: Constant,
        names: Names,
        pieces: Sequence[tuple[int, str]],
        forms: Sequence[Form],
        files: Sequence[bytes],  # the constant's, and then those that read it
    ) -> None:
        self._constant, self._names, self._pieces, self._forms = constant, names, pieces, forms
        self._data, self._scopes = constant.data, constant.scopes
        self._code = code(self._data)
        # A header of constants has no function to follow, so one of its readers gives the layout.
        self._layout = next(filter(_functions, files), self._data)
        self._is_c = is_c(constant)
        sizes = {each.size for each in forms}
        self._size: SizeType = (
            "float" if "float" in sizes else "wide" if "wide" in sizes else "signed"
        )
        self._function = names.function(self._function_style())

    def block(self) -> list[Replacement]:
        """The named values and thresholds, and the function unless nothing could call it."""
        file, data, tokens = self._constant.file, self._data, self._scopes.tokens
        last = self._last_token()
        end = parts.line_end(file, data, tokens.end(last))
        lines = [*self._declarations()]
        is_called = not self._forms or any(
            not each.is_conditional or each.read.file != file for each in self._forms
        )
        function = ["", *self._function_lines()] if is_called else []
        if end is None:
            text = "".join(f" {line.strip()}" for line in (*lines, *function) if line)
            return [replacing(tokens.end(last), tokens.end(last), text)]
        newline = parts.newline_of(data, end)
        first = self._scopes.statement[last] if self._constant.declared else last
        indent = parts.indent_at(data, tokens.start(first))
        added = {end: lines}
        added.setdefault(self._end_of_constants(last, end), []).extend(function)
        return [
            replacing(at, at, "".join(newline + (line and indent + line) for line in own))
            for at, own in added.items()
        ]

    def read(self, form: Form, data: bytes, expression: str) -> list[Replacement]:
        span, text = self._read(form, data, expression)
        local = self._names.variable(self._function.islower())
        if (at := form.held_at) is None or local.encode() in data:
            return [(span, text)]
        line = f"const auto {local} = {text};{parts.newline_of(data, at)}"
        return [replacing(at, at, line + parts.indent_at(data, at)), (span, local)]

    def _read(self, form: Form, data: bytes, expression: str) -> Replacement:
        names, start, size = self._names, form.read.start, expression.strip()
        end = start + len(names.constant)
        converts = form.size != self._size and (self._size, form.size) != ("signed", "narrow")
        if converts and (self._is_c or self._size != "signed"):
            own = self._size_type()
            size = f"({own})({size})" if self._is_c else f"static_cast<{own}>({size})"
        elif form.is_conditional and not _SIMPLE.fullmatch(size):
            size = f"({size})"
        if not form.is_conditional:
            argument = f"<{form.converted_to}>" if form.converted_to else ""
            return replacing(start, end, f"{self._function}{argument}({size})")
        scopes = scopes_of(data)
        first = scopes.tokens.start(first_qualifier(scopes, scopes.tokens.at(start)))
        prefix = data[first:start].decode(errors="replace")
        # With a `+` each is a number and not a variable, and so is seen to fit.
        plus = "+" if form.converted_to and not self._is_c else ""
        tests = "".join(
            f"{size} <= {prefix}{names.threshold(n)} ? {plus}{prefix}{names.value(n)} : "
            for n in range(len(self._pieces))
        )
        return replacing(first, end, f"({tests}{plus}{prefix}{names.constant})")

    def _last_token(self) -> int:
        """Of its definition; for a macro with a default, the `#endif`."""
        at, words = self._constant.at, self._scopes.words
        scope = self._scopes.around[at]
        if self._constant.declared:
            return scope.closer + 1 if scope.kind == "enum" else self._scopes.end_of_statement(at)
        tests = re.match(
            rf"#\s*if(?:ndef\s+|\s*!\s*defined\W+){self._names.constant}\b", words[at - 1]
        )
        return at + bool(tests and re.match(r"#\s*endif", words[at + 1]))

    def _end_of_constants(self, last: int, end: int) -> int:
        """Past those that follow with no empty line, so that the function does not part them."""
        scopes, data = self._scopes, self._data
        declared = {each.statement for each in scopes.declared(scopes.around[last])}
        in_the_way = re.compile(rf"\b(?:{self._names.constant}|size)\b")
        while not _EMPTY_LINE.search(data, end, scopes.tokens.start(first := last + 1)):
            is_macro = re.match(r"#\s*define\b", scopes.words[first])
            if not (is_macro or first in declared):
                break
            last = first if is_macro else scopes.end_of_statement(first)
            further = parts.line_end(self._constant.file, data, scopes.tokens.end(last))
            if further is None or any(map(in_the_way.search, scopes.words[first : last + 1])):
                break
            end = further
        return end

    def _declarations(self) -> Iterator[str]:
        names, declared = self._names, self._constant.declared
        before, between, after = self._around_value()
        storage = [word for word in _STORAGE if word in before.split()]
        storage += [] if "constexpr" in storage else ["const"]
        for n, (up_to, value) in enumerate(self._pieces):
            yield f"{before}{names.value(n)}{between}{value}{after}"
            number = f"{up_to}{'U' if self._size == 'wide' else ''}"
            if declared:
                whole = self._size_type("signed" if self._size == "float" else None)
                yield f"{' '.join(storage)} {whole} {names.threshold(n)} = {number};"
            else:
                yield f"#define {names.threshold(n)} {number}"

    def _around_value(self) -> tuple[str, str, str]:
        """The texts before a name, between it and its value, and after that."""
        declared, tokens, span = (
            self._constant.declared,
            self._scopes.tokens,
            self._constant.definition.span,
        )
        assert span is not None
        if not declared:
            return "#define ", " ", ""
        if declared.scope.kind == "enum":
            base = " ".join(self._constant.definition.type) or "int"
            return f"static {'const' if self._is_c else 'constexpr'} {base} ", " = ", ";"
        words, own = self._scopes.words, self._scopes.declared(declared.scope)
        name = next(each.at for each in own if each.statement == declared.statement)
        before = self._code[tokens.start(declared.statement) : tokens.start(name)]
        before = re.sub(r"\s+", " ", re.sub(r'\bextern\s+(?:"\s+)?', "", before))
        is_assigned = words[declared.at + 1] == "="
        closing = self._code[span[1] : tokens.start(after_value(tokens, declared.at))].strip()
        return before, " = " if is_assigned else "", f"{closing};"

    def _function_lines(self) -> list[str]:
        unit, names = parts.indent_unit(self._constant.file, self._layout), self._names
        taken = {self._scopes.words[each.at] for each in self._scopes.shared}
        options = ("size", "total_size" if self._function.islower() else "totalSize")
        size = next(o for o in (*options, f"size{len(taken)}") if o not in taken)
        body = []
        for n in range(len(self._pieces)):
            body += [
                f"if ({size} <= {names.threshold(n)}) {{",
                f"{unit}return {names.value(n)};",
                "}",
            ]
        devices = {each.device for each in self._forms}
        device = "__host__ __device__" if len(devices) > 1 else next(iter(devices), "")
        # `static`, or the linker would merge two files' functions of one name.
        inline = "" if self._constant.scope.kind == "class" and not device else "inline"
        returned, template = self._return_type(), []
        if any(each.converted_to and not each.is_conditional for each in self._forms):
            own = f"decltype(+{names.constant})" if returned == "auto" else returned
            returned, template = "Result", [f"template <typename Result = {own}>"]
        words = ["static", device, inline, returned]
        heading = f"{' '.join(filter(None, words))} {self._function}({self._size_type()} {size})"
        opening = [heading, "{"] if self._braces_on_own_line() else [f"{heading} {{"]
        return [
            *template,
            *opening,
            *(unit + line for line in (*body, f"return {names.constant};")),
            "}",
        ]

    def _return_type(self) -> str:
        definition, text = self._constant.definition, value_text(self._constant)
        if self._constant.declared:
            spelt = _NOT_TYPE.sub("", self._around_value()[0]).strip()
            if "*" in spelt:
                return re.sub(r"\*\s*const$", "*", spelt)
            plain = re.sub(r"\b(?:const|volatile)\b\s*|&", "", spelt).strip()
            return f"const {plain}&" if re.search(r"\bstring$", plain) else plain
        texts = (text, *(value for _, value in self._pieces))
        if all(types := [*map(literal_type, texts)]):
            return integers.common(*filter(None, types)).name
        if text.startswith('"'):
            return "const char*"
        if re.fullmatch(r"[-(\s]*[\d.]+(?:[eE][-+]?\d+)?[fF]?[)\s]*", text):
            return "float" if "f" in text.lower() else "double"
        if text in ("true", "false"):
            return "bool"
        return f"{'__typeof__' if self._is_c else 'decltype'}({definition.name})"

    def _size_type(self, size: SizeType | None = None) -> str:
        size, before = size or self._size, self._code
        if size == "float":
            return "double"
        sized = re.search(r"(std::)?\bu?int(?:8|16|32|64)_t\b(?!\s*;)", before)
        if sized and not re.search(rf"(?:typedef[^;]*|using\s+){sized[0]}\b", before):
            return f"{sized[1] or ''}{'u' * (size == 'wide')}int64_t"
        return "unsigned long long" if size == "wide" else "long long"

    def _function_style(self) -> str:
        own = [name for name, _ in _functions(self._data) if name not in ("main", "operator", "")]
        styles = [
            "Pascal" if n[0].isupper() else "snake" if n.islower() else "camel"
            for n in own
            if not n.isupper()
        ]
        if not styles:
            return "snake" if self._is_c or self._names.constant.islower() else "Pascal"
        return max(styles, key=styles.count)

    def _braces_on_own_line(self) -> bool:
        data = self._layout
        alone = [not data[parts.line_start(data, at) : at].strip() for _, at in _functions(data)]
        return 2 * sum(alone) >= len(alone)


def _functions(data: bytes) -> list[tuple[str, int]]:
    """Each one's name, and where its body opens."""
    scopes = scopes_of(data)
    own = (scope for scope in scopes.opened.values() if scope.kind == "function")
    return [(scope.names[-1], scopes.tokens.start(scope.opener)) for scope in own]
