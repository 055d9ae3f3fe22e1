"""Read a string literal, and write another with the same quotes."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import NamedTuple

PATTERN = (
    r"""(?:u8|[uULbB])?(?:R"\w*\((?>.*?\)\w*")|"""
    r"""[rR]?(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'))"""
)
_RAW = re.compile(r'((?:u8|[uUL])?)(R"(\w*)\()((?:(?!\)\3").)*)(\)\3")()')
_QUOTED = re.compile(
    r"""(u8|[uULbB]?)([rR]?("{3}|'{3}|["']))((?:(?!\3)[^\\\n]|\\.)*)(\3)(s|sv|)"""
)


class String(NamedTuple):
    content: str
    prefix: str = ""
    opener: str = '"'  # with the `r` of a raw string
    closer: str = '"'
    suffix: str = ""
    raw: bool = False

    def holding(self, content: str) -> str:
        """A literal of this form, or with plain quotes if a raw one cannot hold `content`."""
        opener, closer = self.opener, self.closer
        if self.raw and (closer in content or content.endswith(("\\", closer[0]))):
            return self._replace(opener='"', closer='"', raw=False).holding(content)
        if not self.raw:
            content = json.dumps(content, ensure_ascii=False)[1:-1]
            if closer[0] == "'":
                content = content.replace('\\"', '"').replace("'", "\\'")
        return f"{self.prefix}{opener}{content}{closer}{self.suffix}"


def string_in(text: str, *, is_code: bool = True) -> String | None:
    """Outside C++ and Python, as in YAML and the shell, single quotes have no escapes."""
    if not (found := _RAW.fullmatch(text) or _QUOTED.fullmatch(text)):
        return None
    prefix, opener, _, content, closer, suffix = found.groups()
    raw = opener[0] in "rR" or (closer == "'" and not is_code)
    if not raw and "\\" in content:
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            content = ast.literal_eval(opener + content + closer)
    return String(content, prefix, opener, closer, suffix, raw)
