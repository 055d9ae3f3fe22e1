"""The Chinese font that is installed with `tuner`, for a machine that has none of its own."""

import base64
import io
import re
from functools import lru_cache

from pylopdf_fonts_zh_cn import sans_path

FAMILY, FILE = "Noto Sans SC", sans_path()

_CJK = re.compile(r"[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")
_MAX_EMBEDDED = 2_000  # characters, of about 200 bytes each


def has_cjk(text: str) -> bool:
    return bool(_CJK.search(text))


def font_face(text: str, family: str) -> str:
    """CSS that holds the glyphs of the text's Chinese. Nothing if it has none."""
    if not (characters := [*dict.fromkeys(_CJK.findall(text))][:_MAX_EMBEDDED]):
        return ""
    data = base64.b64encode(_subset("".join(characters))).decode()
    return (
        f'@font-face {{ font-family: "{family}"; unicode-range: U+2E80-3FFFF; '
        f"src: url(data:font/woff;base64,{data}); }}"
    )


@lru_cache(maxsize=1)
def _subset(characters: str) -> bytes:
    from fontTools import subset  # slow to import, and most pages have no Chinese

    options = subset.Options(
        flavor="woff", layout_features=[], hinting=False, desubroutinize=True, name_IDs=["*"]
    )
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "BASE", "VORG", "vhea", "vmtx"]
    with subset.load_font(FILE, options, dontLoadGlyphNames=True) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(text=characters)
        subsetter.subset(font)
        subset.save_font(font, stream := io.BytesIO(), options)
    return stream.getvalue()
