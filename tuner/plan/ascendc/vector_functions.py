"""Mark the bodies of a 950 kernel's vector functions, which a qualifier alone cannot count.

A SIMD function may be called like any other, so its body opens a scope. A SIMT function is never
counted, so its body is left out, and with it the need for everything that threads can call.
"""

import re
from collections.abc import Iterator

_SCOPE = b" standin::VectorScope standin_function;"
_THREADS = b" standin::uses_simt();"
_TOKENS = re.compile(
    rb"""//[^\n]* | /\*.*?\*/ | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])'
    | ^[ \t]*\#(?:\\\r?\n|[^\n])*
    | \b__sim(?:d_vf|t_vf|t_callee)__\b | [(){};]""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def marked(source: bytes) -> bytes:
    """Every line keeps its number."""
    if b"__sim" not in source:
        return source
    pieces, done = [], 0
    tokens = _TOKENS.finditer(source)
    for token in tokens:
        if not token[0].startswith(b"__sim") or (start := _body_start(tokens)) is None:
            continue
        pieces.append(source[done:start])
        done = start
        if token[0] == b"__simd_vf__":
            pieces.append(_SCOPE)
        elif (end := _body_end(tokens)) is not None:
            pieces.append(_THREADS + b"\n" * source.count(b"\n", start, end))
            done = end
    return b"".join([*pieces, source[done:]])


def _body_start(tokens: Iterator[re.Match[bytes]]) -> int | None:
    """Just after the opening brace, or None for a declaration."""
    depth = 0
    for token in tokens:
        depth += (token[0] == b"(") - (token[0] == b")")
        if depth == 0 and token[0] in (b"{", b";"):
            return token.end() if token[0] == b"{" else None
    return None


def _body_end(tokens: Iterator[re.Match[bytes]]) -> int | None:
    """At the closing brace."""
    depth = 1
    for token in tokens:
        depth += (token[0] == b"{") - (token[0] == b"}")
        if depth == 0:
            return token.start()
    return None
