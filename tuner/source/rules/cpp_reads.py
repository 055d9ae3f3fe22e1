"""Where C++ reads a constant: in which files and at which tokens, and what forbids a rule."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tuner.source import languages, tree
from tuner.source.cpp.scopes import Declared, Scope, Scopes, scopes_of
from tuner.source.cpp.tokens import decoded, is_name
from tuner.source.literals import Definition
from tuner.source.rules import cpp_contexts, cpp_lookup
from tuner.source.rules.cpp_places import Place
from tuner.source.rules.files import Files
from tuner.source.rules.parts import Read, Use, why_unsteady

_NO_READ = re.compile(r"#\s*(?:ifn?def|undef|include|error|warning)\b|\bdefined\s*\(?\s*\w+")


class Constant(NamedTuple):
    file: Path
    data: bytes
    definition: Definition
    scopes: Scopes
    at: int  # its name's token, or its `#define`
    declared: Declared | None  # None for a macro

    @property
    def scope(self) -> Scope:
        """Where a rule's names go."""
        scope = self.scopes.around[self.at]
        return scope.parent if scope.kind == "enum" and scope.parent else scope


def constant_at(file: Path, data: bytes, definition: Definition) -> Constant:
    assert definition.span is not None
    scopes = scopes_of(data)
    at = scopes.tokens.at(definition.span[0])
    if scopes.words[at][0] == "#":
        return Constant(file, data, definition, scopes, at, None)
    while at and decoded(scopes.words[at]) != definition.name:
        at -= 1
    declared = next((each for each in scopes.declared(scopes.around[at]) if each.at == at), None)
    return Constant(file, data, definition, scopes, at, declared)


def unfit(constant: Constant) -> str | None:
    """Why the definition itself can have no rule."""
    *_, definition, scopes, at, declared = constant
    words, scope = scopes.words, scopes.around[at]
    if not definition.name.isascii():
        return "its name is not ASCII"
    if definition.kind == "alias":
        return "it is a type, which must be known at compile time"
    if definition.kind == "macro":
        others = (n for n in scopes.tokens.matching("#") if n != at)
        if any(re.match(rf"#\s*define\s+{definition.name}\b", words[n]) for n in others):
            return "the macro is defined twice, and the preprocessor picks one"
        if scopes.statement[at] != at or scope.kind not in ("namespace", "function", "block"):
            return "the macro is defined inside a declaration"
        if re.search(r"[\w)]\s*(?:[-+*/|]|<<)", re.sub(r"\(.*\)|(?<=\d)[eE][-+]", "0", words[at])):
            return "the macro's arithmetic has no brackets, so a call could mean something else"
        return None
    if declared is None or scope.kind in ("(", "[", "list") or words[at - 1] == "::":
        return "its definition is not a plain statement"
    if sum(words[each.at] == words[at] for each in scopes.declared(scope)) > 1:
        return "it is declared twice in one scope"
    if definition.kind == "enumerator":
        follows = words[scopes.statement[at] : scope.closer][at - scopes.statement[at] :]
        is_plain = words[scope.head] == "enum" and words[scope.head + 1] in ("{", ":")
        if not is_plain or words[scope.closer + 1] != ";":
            return "it is a member of a named enum"
        return "the next enumerator follows its value" if _counts_on(follows) else None
    if words[at + 1] == "[" or words[declared.statement] == "template":
        return "it is an array or a template"
    if scope.kind == "class" and "static" not in declared.type:
        return "it is a member of each object, and a constructor may give it another value"
    return None


def _counts_on(words: Sequence[str]) -> bool:
    rest = words[words.index(",") + 1 :] if "," in words else ()
    return bool(rest) and rest[1:2] != ["="]


def readers(
    constant: Constant, files: Files, names: Collection[str]
) -> Iterator[tuple[Path, str | None]]:
    """The other files where one of `names` may mean it or its rule, each with any doubt."""
    home, name, declared = constant.file, constant.definition.name, constant.declared
    if constant.scope.function and declared:
        return
    is_header, close = languages.is_header(home), tree.near(home)
    is_private = {"static", "constexpr"} | ({"const"} if home.suffix != ".c" else set())
    is_linked = declared and ("extern" in declared.type or is_private.isdisjoint(declared.type))
    for file in files.naming(names, home, None if is_header or is_linked else close):
        headers, own = files.included(file), files.included(home)
        if home in headers or (file in own and not declared):
            yield file, None
        elif (declared and file in own) or not _is_beside(file, home):
            continue
        elif is_linked and re.search(
            rb"\bextern\b[^;{(]*\b%s\b" % name.encode(), files.read(file)
        ):
            yield file, "it is declared `extern` here, where its rule would not be seen"
        elif is_header and not any(_defines(files.read(each), name) for each in (file, *headers)):
            # An umbrella header, which includes both, may lie anywhere above them.
            units = files.naming([file.name], file, tree.operator_folder(home))
            together = any({home, file} <= {*files.included(unit)} for unit in units)
            yield file, None if together else f"this file does not include {home.name}"


def _is_beside(file: Path, home: Path) -> bool:
    """Another operator has its own constants, and so has an operator's kernel."""
    same_side = ("op_kernel" in file.parts) == ("op_kernel" in home.parts)
    return same_side and tree.operator_folder(file) == tree.operator_folder(home)


def _defines(data: bytes, name: str) -> bool:
    if name.encode() not in data:
        return False
    return bool(
        re.search(rb"#\s*define\s+%s\b" % name.encode(), data) or cpp_lookup.namesakes(data, name)
    )


def reads(
    constant: Constant,
    file: Path,
    files: Files,
    expression: str | None,
    uses: Sequence[Use] = (),
    doubt: str | None = None,
) -> Iterator[Read]:
    """Those in one file. Each of the `uses` is one too."""
    data, name = files.read(file), constant.definition.name
    scopes, found = scopes_of(data), dict[int, str | None]()
    for at, word in enumerate(scopes.words):
        if word[0] == "#" and name in word and (file, at) != (constant.file, constant.at):
            if _directive_reads(constant, file, scopes, at):
                found[at] = "a preprocessor line reads it, at compile time"
        elif word == name and (file, at) != (constant.file, constant.at):
            is_meant = _is_meant(constant, file, files, at)
            if is_meant or (doubt and "extern" in doubt):
                found[at] = doubt
            elif is_meant is None:
                found[at] = f"it cannot be told which {name} this is"
    spans = [(scopes.tokens.at(use.start), use.end) for use in uses]
    found = {
        at: cause
        for at, cause in found.items()
        if not any(first <= at and scopes.tokens.start(at) < end for first, end in spans)
    }
    firsts: dict[Scope | None, int] = {}  # by function
    for at, cause in sorted((found | dict.fromkeys(first for first, _ in spans)).items()):
        place, start = Place(file, files, at), scopes.tokens.start(at)
        if constant.definition.kind == "variable" and cpp_contexts.is_assigned(scopes, at):
            cause = cause or "it is assigned again here"
        cause = cause or cpp_contexts.why_fixed(scopes, at, data)
        if not cause and constant.declared:
            cause = cpp_contexts.why_referenced(scopes, at)
        elif not cause and _is_stringified(file, files, scopes, at):
            cause = f"{scopes.words[at - 2]} turns it into a string"
        function = scopes.around[at].function
        if not cause and expression:
            cause = place.why_no_value(expression) or why_unsteady(
                expression, place.mutations(expression), firsts.setdefault(function, at), at
            )
        own = "::".join(function.names) if function else ""
        yield Read(file, languages.line_at(data, start), start, own, place.variables, cause)


def _is_stringified(file: Path, files: Files, scopes: Scopes, at: int) -> bool:
    """As by `STR(K)`, which takes a second macro to give the value and not the name."""
    macro, opener, _, closer = scopes.words[at - 2 : at + 2]
    if (opener, closer) != ("(", ")") or not is_name(macro):
        return False
    text = b"\n".join(map(files.read, (file, *files.included(file))))
    defined = rb"#\s*define\s+%s\(\s*(\w+)\s*\)\s*"
    inner = re.search(defined % macro.encode("latin-1") + rb"(\w+)\(\s*\1\s*\)", text)
    return bool(inner and re.search(defined % inner[2] + rb"#", text))


def _directive_reads(constant: Constant, file: Path, scopes: Scopes, at: int) -> bool:
    line, name = scopes.words[at], constant.definition.name
    if _NO_READ.match(line) or re.match(rf"#\s*define\s+(?:{name}\b|\w+\([^)]*\b{name}\b)", line):
        return False
    is_local = constant.declared and constant.scope.function
    if is_local and not (constant.at < at < constant.scope.closer or "define" in line):
        return False
    return bool(re.search(rf"(?<![\w.]){name}\b", _NO_READ.sub("", line)))


def _is_meant(constant: Constant, file: Path, files: Files, at: int) -> bool | None:
    home, own = constant.file, constant.declared
    if own is None:
        return file != home or at > constant.at
    look_up = partial(cpp_lookup.is_meant, own, constant.scope, home, file, at)
    is_meant = look_up(files)
    # A rule is read back from its own file alone, where no header's namesake is seen.
    if is_meant is False and file == home and look_up(Files({home: constant.data})) is not False:
        return None
    return is_meant
