"""Keep the passwords of URLs out of messages."""

import re
from urllib.parse import unquote

# A URL that is mistyped must not show its password either, so this takes no parser's word.
_PASSWORDS = re.compile(
    r"\w:/*[^:/@]*:(.+)@"
    r"|\w://[^:/@[]*:(?!\d+(?:[/?]|$))([^/]+)"  # the host is left out
    r"|(?:password|passwd|pwd)(?:=|%3D)([^&;]+)",
    re.IGNORECASE,
)


def without_password(text: str, url: str) -> str:
    for found in _PASSWORDS.finditer(url):
        password = "".join(found.groups(""))
        spellings = "|".join(map(re.escape, (password, unquote(password))))
        text = re.sub(rf"(?:(?<![^\W_])|(?<=%3D))(?:{spellings})(?![^\W_])(?!://)", "***", text)
    return text
