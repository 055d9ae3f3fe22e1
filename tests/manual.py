"""Read the manual's pages as a Markdown viewer does, and run their shell examples."""

import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from tests.support import ROOT

BENCHMARKS = "benchmarks/README.md"
PAGES = [
    "README.md",
    *sorted(page.relative_to(ROOT).as_posix() for page in ROOT.glob("docs/**/*.md")),
    BENCHMARKS,
]


class Block(NamedTuple):
    language: str
    file: str | None  # from ```toml title="path"
    text: str


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text(encoding="utf-8"))


def blocks(page, language=None):
    found = []
    for token in tokens(page):
        if token.type in ("fence", "code_block"):
            kind, _, title = token.info.partition(" title=")
            found.append(Block(kind, title.strip('"') or None, token.content))
    return [block for block in found if language in (None, block.language)]


def inline(page, *kinds):
    return [each for token in tokens(page) for each in token.children or () if each.type in kinds]


def links(page):
    found = inline(page, "link_open", "image")
    return [each.attrGet("href") or each.attrGet("src") for each in found]


def anchors(page):
    """As GitHub makes them from the headings."""
    every = tokens(page)
    headings = (every[n + 1].content for n, t in enumerate(every) if t.type == "heading_open")
    return [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def shell(script, folder="."):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    ours = {name: text for name, text in os.environ.items() if not name.startswith("GIT_")}
    command = ["sh", "-ec", script]
    return subprocess.run(
        command, cwd=folder, env=ours | {"PATH": path}, capture_output=True, text=True
    )
