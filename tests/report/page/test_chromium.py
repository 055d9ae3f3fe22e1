"""The page as the real command writes it, in a real browser, wide and narrow."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from tests.report.page.morning import ODD_NAME, ODD_SHOWN, renamed, space
from tests.support import cli
from tuner.report.page.render import html_page
from tuner.store.discoveries import Discovery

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
# The second frame may run no script.
USE_THE_TABLE = """
onload = () => {
  const [page, still] = [...document.querySelectorAll("iframe")].map(each => each.contentDocument);
  const names = page => [...page.querySelectorAll("#operators tbody tr")]
    .filter(row => row.offsetHeight).map(row => row.cells[0].textContent.trim()).join(" ");
  const click = name => {
    [...page.querySelectorAll("th button")].find(each => each.textContent === name).click();
    const sorted = page.querySelector("[aria-sort]");
    return `${sorted.textContent} ${sorted.ariaSort}: ${names(page)}`;
  };
  const set = (selector, value) => {
    const control = page.querySelector(selector);
    control.value = value;
    control.dispatchEvent(new Event("input", {bubbles: true}));
    return `${page.querySelector("output").value}: ${names(page)}`;
  };
  document.body.textContent = JSON.stringify([
    names(still), still.querySelector("input").offsetHeight,
    click("gain"), click("headroom"), click("operator"), click("gain"),
    set("[name=status]", "improved"), set("[name=patch]", "held back"), set("[name=patch]", ""),
    set("[name=evidence]", "modelled"), set("[name=evidence]", ""), set("[name=status]", ""),
    set("input", "kpad INDEX"),
  ]);
};
"""


def probed(folder, script, frames):
    """What the script sees of report.html, in a frame with each of those attributes."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    page = html.escape((folder / "report.html").read_text())
    frames = "".join(f'<iframe {each} height="800" srcdoc="{page}"></iframe>' for each in frames)
    probe = folder / "probe.html"
    probe.write_text(f'<meta charset="utf-8"><script>{script}</script><body>{frames}')
    flags = [*FLAGS.split(), f"--user-data-dir={folder / 'profile'}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    done = subprocess.run(
        [chromium, *flags, probe.as_uri()], capture_output=True, encoding="utf-8", timeout=120
    )
    body = re.search(r"<body>(\[.*\])</body>", done.stdout, re.DOTALL)
    assert body, done.stderr
    return json.loads(html.unescape(body[1]))


def test_the_table_sorts_and_filters_and_reads_with_no_script(results, folder):
    tile = space(results, "tile")
    spaces = [
        renamed(tile, "op10", speedup=9.0, headroom=9.5),
        renamed(tile, "op9", speedup=10.0, headroom=10.0, evidence="modelled"),
        renamed(tile, "op2", speedup=1.5, headroom=20.0, test="failed"),
    ]
    found = {"op1": Discovery("op1", "op1", "no_constants", left_alone={"kPad": "an index"})}
    page = html_page(spaces, lambda: False, discoveries=found)
    (folder / "report.html").write_bytes(page)
    assert probed(folder, USE_THE_TABLE, ["", 'sandbox="allow-same-origin"']) == [
        *["op9 op10 op2 op1", 0],
        *["gain ascending: op2 op10 op9 op1", "headroom descending: op2 op9 op10 op1"],
        *["operator ascending: op1 op2 op9 op10", "gain descending: op9 op10 op2 op1"],
        *["3 of 4 shown: op9 op10 op2", "1 of 4 shown: op2", "3 of 4 shown: op9 op10 op2"],
        *["1 of 4 shown: op9", "3 of 4 shown: op9 op10 op2", "4 of 4 shown: op9 op10 op2 op1"],
        "1 of 4 shown: op1",
    ]


def test_the_page_in_chromium(results, folder):
    cli("report", ODD_NAME, "slower", "broken", "--results", results, "--out", "report.html")
    frames = probed(folder, PROBE, [f'width="{width}"' for width in WIDTHS])
    for width, seen in zip(WIDTHS, frames, strict=True):
        assert width - 20 <= seen["taken"] <= seen["room"] <= width
        assert len(seen["pictures"]) >= 5
        for decoded, declared, shown, alt in seen["pictures"]:
            assert decoded == declared and 250 < shown <= width and alt
        assert set(seen["tags"]) <= set(OUR_TAGS.split()) and not seen["ran"]
        assert not [name for name in seen["attributes"] if name.startswith("on")]
        assert all(
            each[0] == "#" or each == "data:image/png;base64," for each in seen["references"]
        )
        assert not re.search(r'url\((?!"data:font/woff;base64,)|@import', seen["css"])
        assert ODD_NAME in seen["text"] and ODD_SHOWN in seen["text"]
