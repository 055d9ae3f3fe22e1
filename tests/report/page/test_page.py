import re
from dataclasses import replace

import pytest

from tests.report.page.morning import (
    ODD_NAME,
    ODD_SHOWN,
    Page,
    ago,
    night,
    space,
    without_pictures,
)
from tuner.report.page.render import html_page
from tuner.report.pictures import KINDS, gallery
from tuner.store.accepted import Renewal
from tuner.store.results import stored_spaces
from tuner.verdict.candidates import SocBest


def with_run(stored, **changes):
    return replace(stored, run=replace(stored.run, **changes))


def with_started(stored, started):
    return with_run(stored, info=replace(stored.run.info, started=started))


def with_verdict(stored, **changes):
    return with_run(stored, verdict=replace(stored.run.verdict, **changes))


def test_what_needs_attention_comes_first(page):
    assert [(kind, text.split()[0]) for kind, text in page.cards()] == [
        ("test", "wrong"),
        ("error", "<img"),
        ("error", "broken"),
        ("step", "<img"),
        ("step", "slower"),
        ("improved", "<img"),
        ("improved", "sdot"),  # it waits, so it is ahead of a greater gain
        ("improved", "tile"),
        ("inconclusive", "noisy"),
        ("kept", "slower"),
    ]
    assert "x.toml: no such file" in page.card("error", "broken")
    wrong = page.card("test", "wrong")
    assert "make test: 2 of 9 fail" in wrong and "tuner apply" not in wrong


def test_an_improved_card_has_the_change_the_worst_workload_and_the_diff(page):
    card = page.card("improved", "tile")
    assert "X 0 → 3" in card and "status 1 →" not in card
    assert "1.182x replayed, over 3 workloads" in card
    assert "1.0% slower on n=2: 300.0 → 303.0 µs, replayed. " in card
    assert "The slowdown limit is 3%." in card and "total time" not in card
    assert "-X = 0 +X = 3" in card
    assert "This verdict is the accepted record." in card


def test_a_modelled_verdict_shows_its_uncertainty_and_is_never_called_measured(page, results):
    card, verdict = page.card("improved", "sdot"), space(results, "sdot").run.verdict
    assert "modelled on ascend910b4 waiting" in card and "Nothing was timed" in card
    assert (
        "depends most on the cost of a core sync (sync_us), which has never been measured" in card
    )
    assert f"DEFAULT_CUBE_NUM={verdict.chosen['DEFAULT_CUBE_NUM']} in ${{SIP}}" in card
    assert f"tuner apply --run {verdict.run}" in card
    details = page.details("sdot")
    assert "Times in µs, modelled" in details and "vector_cores 40" in details
    assert not re.search(r"(?<!never been )\bmeasured", card + details)


def test_an_inconclusive_card_says_what_would_settle_it(page, results):
    [finalist] = space(results, "noisy").run.verdict.finalists
    card = page.card("inconclusive", "noisy")
    assert f"unconfirmed {finalist.speedup:.3f}x" in card
    assert f"needed to decide About {finalist.runs_to_settle:,} more measurements" in card


def test_old_runs_and_earlier_steps_are_not_taken_for_the_last_nights(page):
    assert "12 days old" in page.card("kept", "slower")
    assert "last night" not in page.card("kept", "slower")
    assert " old" not in page.card("improved", "tile")
    assert "This is not the last night's run" in page.card("improved", ODD_NAME)
    assert page.card("step", "slower").count("25.0% more time") == 1
    assert page.details("slower").count("25.0% more time") == 2


def test_an_earlier_step_and_a_failed_write_back(results):
    stored = space(results, "slower")
    nights = [*stored.nights, night(0, error="x.py: it changed during the run")]
    page = without_pictures(replace(stored, nights=nights))
    assert [kind for kind, _ in page.cards()] == ["unapplied", "kept"]
    assert "25.0% more time" in page.details("slower")


@pytest.mark.parametrize(
    ("changes", "word"),
    [
        ({}, "accepted from another run"),
        ({"chosen": {"X": 2}, "date": ago(-1)}, "superseded"),
        ({"chosen": {"X": 2}, "date": ago(9)}, "waiting"),
    ],
)
def test_a_verdict_beside_the_record_of_another_run(results, changes, word):
    tile = space(results, "tile")
    page = without_pictures(replace(tile, accepted=replace(tile.accepted, run="x", **changes)))
    card = page.card("improved", "tile")
    assert word in card and ("tuner apply" in card) == (word == "waiting")


def test_who_chose_the_values_in_force(results):
    tile, date = space(results, "tile"), "2026-03-01T02:00:00+00:00"
    renewed = Renewal("measured", "npu", ("ascend910b4",), "second", "2026-04-01T02:00", "c" * 40)
    facts = {"run": "first", "date": date, "evidence": "modelled", "renewed": renewed}
    record = replace(tile.accepted, source_commits={"ops-nn": "b" * 40}, **facts)
    kept = with_verdict(tile, verdict="kept", current=record.chosen)
    page = without_pictures(replace(with_started(kept, "2026-05-01T02:00"), accepted=record))
    for text in page.card("kept", "tile"), page.details("tile"):
        assert "on 2026-03-01 02:00 UTC, for 1.182x modelled; kept again on 2026-04-01" in text
        assert "UTC, measured on ascend910b4" in text and "tuner check" not in text
    assert "before any tuning status=1 X=0 chosen by the run first" in page.details("tile")
    assert f"ops-nn at {'b' * 40} renewed by the run second" in page.details("tile")

    edited = with_started(with_verdict(kept, current={"status": 1, "X": 2}), "2026-05-01T02:00")
    card = without_pictures(replace(edited, accepted=record)).card("kept", "tile")
    assert "The source held X=2, and the accepted record does not" in card


def test_a_modelled_verdict_is_not_offered_over_a_real_record(results):
    record = replace(space(results, "tile").accepted, date=ago(9))
    page = without_pictures(replace(space(results, "sdot"), accepted=record))
    card = page.card("improved", "sdot")
    assert "That is replayed, so only --allow-modelled" in card and "tuner apply" not in card
    assert "would change" in card and "sdot (modelled, weaker evidence)" in page.text()


def test_a_rise_in_the_total_time_is_told(results):
    tile = space(results, "tile")
    small, large, _ = tile.run.verdict.comparisons
    rows = small, replace(large, current_us=9_900, chosen_us=10_020)  # and 100 to 80
    card = without_pictures(with_verdict(tile, comparisons=rows)).card("improved", "tile")
    assert "The weighted total time rises by 1.00%" in card


def test_failures_idle_constants_and_the_origin(page, results):
    details, run = page.details("tile"), space(results, "tile").run
    assert "Failures by cause: 3 of 12 trials" in details and "recorded with no sample" in details
    assert "Wherever status alone was changed, the replayed times stayed the same" in details
    assert "table times.csv" in details
    assert f"host {run.info.machine['host']}" in details
    info = replace(run.info, commit="a" * 40, source_commits={"ops-nn": "b" * 40})
    text = without_pictures(with_run(space(results, "tile"), info=info)).text()
    assert f"commit the workspace at {'a' * 40} ops-nn at {'b' * 40}" in text


def test_the_edge_of_a_range(page, results):
    def edges(page):
        return re.findall(r"At the edge\. (.*?) of its range", page.text())

    # `status` is at its lowest, and makes no difference.
    tile = space(results, "tile")
    assert edges(without_pictures(tile)) == ["The chosen X is 3, the top"]
    kept = with_verdict(tile, verdict="kept", chosen=tile.run.verdict.current)  # X = 0, the bottom
    assert edges(without_pictures(kept)) == ["The best candidate's X is 3, the top"]
    assert "At the edge" not in page.details("noisy")  # it has two values


def test_a_socs_best_from_the_search_is_marked(results):
    best = SocBest("ascend910b4", {"X": 2}, 1.5, 1.2, confirmed=False)
    page = without_pictures(with_verdict(space(results, "tile"), own_bests=(best,)))
    assert "1.200x 1.500x, unconfirmed 1.25x slower" in page.details("tile")


def test_odd_text_stays_text(page, results):
    assert page.card("improved", ODD_NAME).count(ODD_SHOWN) == 8
    assert ODD_SHOWN in page.card("error", ODD_NAME) and ODD_SHOWN in page.details(ODD_NAME)
    assert len(page.named("script")) == 1 and not page.named("img")
    broken = space(results, "broken")
    nights = [replace(broken.nights[0], error="\0\udc80" + "e" * 10_000)]
    text = without_pictures(replace(broken, name="caf\udce9", nights=nights)).text()
    assert "caf\\udce9" in text and "\\x00\\udc80eee" in text
    assert "… and 8,002 more characters" in text


def test_every_link_has_one_target(results):
    tile = space(results, "tile")
    names = ["a b", "a-b", "a-b", "top", "improved", "space-1"]
    bare = replace(tile, run=None)
    page = without_pictures(*(replace(tile, name=name) for name in names), bare)
    ids = [node["id"] for _, node in page.elements if "id" in node]
    assert len(ids) == len(set(ids))
    assert {node["href"] for node in page.named("a")} <= {f"#{name}" for name in ids}


def test_anything_can_be_absent(results):
    tile = space(results, "tile")
    lean = with_verdict(with_run(tile, summary=None), comparisons=(), finalists=(), diff="")
    cut = with_verdict(lean, verdict="inconclusive", reason="the time ran out")
    pruned = replace(tile, run=None, nights=[night(1, current_us={}, reason="none is better")])
    page = without_pictures(lean, cut, pruned)
    assert "The run stored no diff" in page.card("improved", "tile")
    assert "Raise --time" in page.card("inconclusive", "tile")
    assert "ended kept: none is better" in page.card("absent", "tile")
    assert "0 operators" in without_pictures().text()


def test_many_workloads_and_nights_make_no_wall(results):
    tile = space(results, "tile")
    first = tile.run.verdict.comparisons[0]
    many = [
        replace(first, workload=replace(first.workload, label=f"shape#{n}"), chosen_us=50 + n / 10)
        for n in range(500)
    ]
    nights = [night(days) for days in range(365, 0, -1)]
    data = html_page([replace(with_verdict(tile, comparisons=many), nights=nights)], lambda: False)
    text = Page(data).text()
    assert "And 300 other workloads" in text and "And 334 other nights" in text
    unfolded = Page(re.sub(rb"(?s)<details>.*?</details>", b"", data))
    shown = re.findall(r"shape#(\d+)", unfolded.details("tile"))
    assert shown == [str(n) for n in range(499, 493, -1)]
    assert len(unfolded.named("tr")) < 20


@pytest.fixture
def asked(monkeypatch):
    """The pictures that were asked for. Drawing them all would take seconds."""
    pictures = []
    monkeypatch.setattr(gallery, "draw", lambda space, kind: pictures.append((space.name, kind)))
    return pictures


def test_the_most_useful_pictures_come_first_until_time_is_up(results, asked):
    spaces = stored_spaces(results, ["noisy", "slower", "tile", "sdot"])
    late = Page(html_page(spaces, lambda: len(asked) < 6)).text()
    assert asked == [
        *[("sdot", "curve"), ("tile", "curve"), ("slower", "history")],
        *[("slower", "curve"), ("noisy", "curve"), ("slower", "constants")],
    ]
    assert "Time ran out before every picture was drawn. tuner report draws them." in late
    assert "tuner report draws them" not in Page(html_page(spaces)).text()
    assert {kind for _, kind in asked} == set(KINDS)


def test_later_spaces_say_how_to_get_the_other_pictures(results, asked):
    tile = space(results, "tile")
    page = Page(html_page([replace(tile, name=f"s{n}") for n in range(7)]))
    assert [kind for name, kind in asked if name == "s6"] == ["curve", "constants"]
    assert f"tuner report {tile.run.verdict.run}" in page.details("s6")
    assert "tuner report" not in page.details("s5")
