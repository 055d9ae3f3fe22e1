"""A results folder with one of everything, and ways to read its page."""

import re
import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from html.parser import HTMLParser
from pathlib import Path

import tuner
from tests.support import pin_one_soc, replay_space, tune, upstream_constants
from tuner.records import Failure
from tuner.report.page.render import html_page
from tuner.store import documents
from tuner.store.history import Night, Step, add_night
from tuner.store.results import read_run, stored_spaces
from tuner.store.verdicts import encode_verdict
from tuner.verdict.candidates import FailureGroup
from tuner.verdict.usage import MachineInfo
from tuner.verdict.writeback import LeftBehind

ODD_NAME = "<img src=x onerror=1> \"'{{7*7}} 算子" + "W" * 40
ODD = '</pre></style><script>alert("1")</script><a href="//x">{{7*7}} 算子\x1b\u202e' + "W" * 400
ODD_SHOWN = ODD.replace("\x1b", "\\x1b").replace("\u202e", "\\u202e")


def fill():
    """In the working folder. Three real runs; the others are edited copies."""
    tuner.init(".")
    for record in list(Path().glob("results/*/accepted.json")):
        shutil.rmtree(record.parent)
    tuner.set_constants("ops/sdot/tiling.py", upstream_constants("sdot"))
    pin_one_soc("sdot")
    tune("sdot")
    close = [[100, 100], [92, 100]]
    tune(replay_space(close, noise=0.03, samples=18, text='name = "noisy"'))

    clear = [[100, 200, 300], [95, 190, 300], [90, 180, 300], [80, 150, 303]]
    idle = 'name = "tile"\n[constants.status]\nvalues = [1, 2, 4]\nfile = "x.py"\n'
    file = replay_space(clear, text=idle)
    Path("x.py").write_text("X = 0\nstatus = 1\n")
    table = Path("times.csv").read_text().splitlines()
    rows = [f"{row},{n}" for row in table[1:] for n in (1, 2, 4)]
    rows = [f"1,{row.split(',')[1]},,{row[-1]}" if row[0] == "1" else row for row in rows]
    Path("times.csv").write_text("\n".join([f"{table[0]},status", *rows]))
    tile = read_run(tune(file, apply=True).run)

    copy(tile, "wrong", test="failed", test_failure=Failure("wrong", "make test: 2 of 9 fail"))
    same = tuple(replace(row, chosen_us=row.current_us) for row in tile.verdict.comparisons)
    kept = {"chosen": tile.verdict.current, "speedup": 1.0, "diff": "", "finalists": ()}
    kept |= {"verdict": "kept", "reason": "no candidate tried scores better", "comparisons": same}
    last = copy(tile, "slower", days=12, **kept).name
    for days in range(16, 11, -1):
        step = Step(ago(days + 1), 1.25, (), "c" * 40, {}, False) if days in (15, 12) else None
        add_night(
            Path("results"), "slower", night(days, step=step, run=last if days == 12 else "x")
        )
    add_night(Path("results"), "broken", Night(ago(0), None, error="x.toml: no such file"))
    _odd(tile)


def _odd(run):
    verdict = run.verdict
    workloads = [replace(c, workload=replace(c.workload, label=ODD)) for c in verdict.comparisons]
    copy(
        run,
        ODD_NAME,
        comparisons=tuple(workloads),
        diff=f"--- a/x\n+++ b/x\n-{ODD}\r\n+{ODD}\n",
        failures=(FailureGroup("crash", ODD, {"W" * 90: 1}, 2, (ODD,)),),
        left_behind=(LeftBehind(ODD, ODD, 1, ODD),),
        warnings=(ODD,),
        machine=MachineInfo(ODD, (ODD,)),
    )
    step = Step(ago(0), 0.9, (ODD,), None, {ODD: (None, "a" * 40)}, False)
    add_night(Path("results"), ODD_NAME, night(-0.001, verdict=None, error=ODD, step=step))


def ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat(timespec="seconds")


def night(days, **fields):
    usual = {"evidence": "replayed", "backend": "replay", "current_us": {"n=0": 100.0}}
    return Night(ago(days), **{"verdict": "kept"} | usual | fields)


def copy(run, name, days=0, results="results", **changes):
    folder = Path(results, name, run.verdict.run.name)
    shutil.copytree(run.verdict.run, folder)
    verdict = replace(run.verdict, space=name, **changes)
    (folder / "verdict.json").write_bytes(encode_verdict(verdict))
    (folder / "run.json").write_bytes(documents.encode(replace(run.info, started=ago(days))))
    return folder


def space(results, name):
    [found] = stored_spaces(results, [name])
    return found


def renamed(stored, name, **changes):
    verdict = replace(stored.run.verdict, space=name, **changes)
    return replace(stored, name=name, run=replace(stored.run, verdict=verdict), accepted=None)


def without_pictures(*spaces):
    return Page(html_page(spaces, has_time=lambda: False))


class Page(HTMLParser):
    """Its elements, and the text under each `id` of a card or a section."""

    def __init__(self, data):
        super().__init__()
        self.elements, self._texts, self._open = [], {"": []}, []
        self._source = data.decode()
        self.feed(self._source)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        if tag in ("article", "section"):
            self._open.append(dict(attributes)["id"])
        self.handle_data(" " * (tag in ("td", "th", "dt", "dd", "div", "summary")))

    def handle_endtag(self, tag):
        if tag in ("article", "section"):
            self._open.pop()

    def handle_data(self, data):
        for key in ("", *self._open):
            self._texts.setdefault(key, []).append(data)

    def text(self, key=""):
        return " ".join("".join(self._texts[key]).split())

    def named(self, tag):
        return [attributes for name, attributes in self.elements if name == tag]

    def rows(self):
        """The cells after the name, of each row of the table of operators."""
        rows = re.findall(r"(?s)<tr data-status.*?</tr>", self._source)
        cells = ([Page(c.encode()).text() for c in re.split(r"<t[hd]\b[^>]*>", r)] for r in rows)
        return {name: rest for _, name, *rest in cells}

    def cards(self):
        return [(a["class"].split()[1], self.text(a["id"])) for a in self.named("article")]

    def card(self, kind, name):
        [text] = [t for k, t in self.cards() if k == kind and t.startswith(f"{name} ")]
        return text

    def details(self, name):
        texts = [self.text(a["id"]) for a in self.named("section") if a.get("class") == "space"]
        [text] = [text for text in texts if text.startswith(f"{name} ")]
        return text
