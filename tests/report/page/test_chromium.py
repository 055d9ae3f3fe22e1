"""The page as the real command writes it, in a real browser, wide and narrow."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from tests.report.page.morning import ODD_NAME, ODD_SHOWN
from tests.support import cli

WIDTHS = [1280, 320]
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --dump-dom"
)
OUR_TAGS = (
    "html head meta title style body header nav main section article footer h1 h2 h3 h4 p a span "
    "div strong code pre dl dt dd ul li table caption tbody tr th td details summary figure img "
    "script thead label input select option output button em"
)
# The page lets only its own script run. So it lies in frames, and a script outside them looks in.
PROBE = """
onload = () => {
  const seen = [...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, root = page.documentElement;
    const all = selector => [...page.querySelectorAll(selector)];
    all("details").forEach(each => each.open = true);
    const script = page.createElement("script");
    script.textContent = "window.ran = true";
    page.body.append(script);
    script.remove();
    return {
      room: root.clientWidth,
      taken: root.scrollWidth,
      ran: Boolean(frame.contentWindow.ran),
      tags: all("*").map(each => each.localName),
      attributes: all("*").flatMap(each => each.getAttributeNames()),
      references: all("[src], [href]").map(each =>
        (each.getAttribute("src") || each.getAttribute("href")).slice(0, 22)),
      css: [...page.styleSheets[0].cssRules].map(each => each.cssText).join(),
      pictures: all("img").map(each =>
        [each.naturalWidth, +each.getAttribute("width"), each.width, each.alt]),
      text: page.body.innerText,
    };
  });
  document.body.textContent = JSON.stringify(seen);
};
"""


def test_the_page_in_chromium(results, folder):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    cli("report", ODD_NAME, "slower", "broken", "--results", results, "--out", "report.html")
    page = html.escape((folder / "report.html").read_text())
    frames = "".join(f'<iframe width="{n}" height="800" srcdoc="{page}"></iframe>' for n in WIDTHS)
    probe = folder / "probe.html"
    probe.write_text(f'<meta charset="utf-8"><script>{PROBE}</script><body>{frames}')
    flags = [*FLAGS.split(), f"--user-data-dir={folder / 'profile'}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    done = subprocess.run(
        [chromium, *flags, probe.as_uri()], capture_output=True, encoding="utf-8", timeout=120
    )
    body = re.search(r"<body>(\[.*\])</body>", done.stdout, re.DOTALL)
    assert body, done.stderr

    for width, seen in zip(WIDTHS, json.loads(html.unescape(body[1])), strict=True):
        assert width - 20 <= seen["taken"] <= seen["room"] <= width
        assert len(seen["pictures"]) >= 5
        for decoded, declared, shown, alt in seen["pictures"]:
            assert decoded == declared and 250 < shown <= width and alt
        assert set(seen["tags"]) <= set(OUR_TAGS.split()) and not seen["ran"]
        assert not [name for name in seen["attributes"] if name.startswith("on")]
        assert all(
            each[0] == "#" or each == "data:image/png;base64," for each in seen["references"]
        )
        assert not re.search(r"url\(|@import", seen["css"])
        assert ODD_NAME in seen["text"] and ODD_SHOWN in seen["text"]
