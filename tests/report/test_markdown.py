import html
import re
from dataclasses import replace
from pathlib import Path

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.backends.command.project import command_line
from tests.support import replace_text, replay_space, tune
from tuner.report.markdown import code, escape, fenced, night_markdown
from tuner.report.night import NightResult
from tuner.store.history import Night

render = MarkdownIt().enable(["table", "strikethrough"]).render
pieces = [*"*_`~|<>[]()!#&\\-+=.:1a ", "<b>", "](x)", "&amp;", "算", "1. ", "---", "```"]
texts = st.lists(st.sampled_from(pieces), min_size=1).map("".join).filter(str.strip)


def shown(markdown, tags):
    page = render(markdown)
    assert set(re.findall(r"</?(\w+)", page)) <= {"code", *tags.split()}
    return html.unescape(re.sub(r"<[^>]*>", "", page)).split()


@given(texts, st.sampled_from([escape, code]))
@example("_a_", escape)
@example("a\\", code)
def test_any_text_reads_as_it_was_written(value, spelt):
    assert shown(f"- {spelt(value)}", "ul li") == value.split()
    in_table = f"| a | b |\n| --- | --- |\n| {spelt(value)} | c |"
    assert shown(in_table, "table thead tbody tr th td") == ["a", "b", *value.split(), "c"]


@given(st.lists(texts))
def test_nothing_breaks_out_of_a_fence(lines):
    assert shown(fenced("\n".join(lines), "diff"), "pre") == " ".join(lines).split()


def test_what_github_would_link_is_code():
    for value in "@all", "see #12", "GH-12", ":smile:", "www.a.example", "ftp://a", "$x$":
        assert escape(value) == f"`{value}`"


def test_a_workloads_label_stays_text(folder):
    label = "<img src=x> | **a** `b` [c](d)"
    space = replay_space([[10], [5]])
    replace_text(space, "n = 0,", f'n = 0, _name = "{label}",')
    command_line("nightly", space, "--out", "night")
    tags = "h1 h2 p strong ul li pre table thead tbody tr th td"
    assert label in " ".join(shown(Path("night/summary.md").read_text(), tags))


def test_a_long_night_fits_a_pull_request():
    entries = [NightResult(f"s{n}", Night("", None, error="|" * 5000)) for n in range(20)]
    entries = [replace(entry, warnings=["w" * 500] * 9) for entry in entries]
    markdown = night_markdown("2026-01-01T01:00:00+00:00", entries, [])
    assert len(markdown) < 65_536 and "too long for a pull request" in markdown


def test_a_long_list_of_waiting_spaces_leaves_room_for_the_verdicts():
    entries = [NightResult("first", Night("", None, error="x"))]
    waiting = [f"{'long_name' * 9}{n}" for n in range(1000)]
    markdown = night_markdown("2026-01-01T01:00:00+00:00", entries, waiting)
    assert "and 950 more still to come" in markdown and "**failed:** `first`" in markdown


def test_sections_beyond_the_limit_are_not_rendered_and_none_is_cut_short(folder):
    class Unread(list):
        def __getitem__(self, _):
            raise AssertionError("rendered")

    verdict = tune(replay_space([[10], [5]]))
    night = Night("", "improved", run="last-line", current_us={"n=0": 10.0})
    entries = [NightResult(f"s{n}", night, verdict) for n in range(150)]
    entries.append(NightResult("late", night, verdict, warnings=Unread()))
    markdown = night_markdown("2026-01-01T01:00:00+00:00", entries, [])
    assert "| `late` |" in markdown and "too long for a pull request" in markdown
    assert markdown.count("\n## `s") == markdown.count("last-line") > 0
