import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tuner
from tuner import Work, socs
from tuner.cost.model import stacked, time_us, times_us
from tuner.cost.terms import Chip, Terms, chip_of, families, priors_of
from tuner.cost.timed import Calls, ElementwiseKernel, work_of
from tuner.store.calibrations import shipped_calibration

CHIP = Chip(cores=40, mhz=2000, l2_mib=100, gm_gb_s=1000)
FREE = Terms(core_gb_s=math.inf, gm_share=1)
SHIPPED = {
    family: (chip_of({"family": family}), Terms(**shipped_calibration(family).general.terms))
    for family in families()
}
WORKS = st.builds(Work, **dict.fromkeys(Work._fields, st.integers(0, 10**9)))


def test_the_first_cores_start_within_the_launch():
    terms = FREE._replace(launch_us=1.2, core_cycles=200, setup_cycles=1000, extra_block_us=0.01)
    assert time_us(Work(cores=5), CHIP, terms) == pytest.approx(1.3 + 0.5)
    assert time_us(Work(cores=35, blocks=135), CHIP, terms) == pytest.approx(3.7 + 0.5 + 1)


def test_the_l2_takes_the_writes_that_it_has_room_for():
    terms, l2 = FREE._replace(l2_share=1, l2_miss=1), 100 * 2**20
    small, large = (Work(cores=1, bytes=n, written_bytes=n // 2) for n in (l2, 4 * l2))
    assert time_us(small, CHIP, terms) == pytest.approx(l2 / 2 / 1e6)
    assert time_us(large, CHIP, terms) == pytest.approx(3.5 * l2 / 1e6)
    assert time_us(small, CHIP, terms._replace(l2_miss=0)) == 0


def test_limits_meet_in_rounded_maxima():
    terms = FREE._replace(core_gb_s=100, transfer_cycles=200, vector_factor=2)
    copies = Work(cores=1, bytes=3_000_000, core_bytes=300_000, transfers=10)
    assert time_us(copies, CHIP, terms) == pytest.approx(5)
    both = copies._replace(vector_calls=125, light_elements=64 * 3000, heavy_elements=32 * 1000)
    assert time_us(both, CHIP, terms) == pytest.approx(5 * 2**0.25)


def test_with_one_buffer_copies_and_compute_take_turns():
    terms = FREE._replace(core_gb_s=100, vector_factor=1, stall_cycles=400)
    work = Work(cores=1, core_bytes=300_000, transfers=10, light_elements=64 * 6000)
    none, half, whole, beyond = (
        time_us(work._replace(single_buffered_bytes=n), CHIP, terms)
        for n in (0, 150_000, 300_000, 900_000)
    )
    assert (
        none == time_us(work, CHIP, terms._replace(stall_cycles=0)) == pytest.approx(3 * 2**0.25)
    )
    assert whole == beyond == pytest.approx(3 + 3 + 2)
    assert half == pytest.approx((none + whole) / 2)


def add_us(soc, cores, tile, single_buffered, elements=2**26):
    platform = socs.timed_on(soc)[1]
    kernel = ElementwiseKernel(
        elements, "float16", 6 * elements, 2 * elements, Calls(light=1), cores, tile
    )
    work = work_of(kernel._replace(single_buffered=single_buffered), platform["vector_cores"])
    return time_us(work, chip_of(platform), SHIPPED[platform["family"]][1])


@pytest.mark.parametrize(
    ("soc", "cores", "tile", "measured_us"),
    [
        ("a2a3-48c", 1, 4096, 6909.6),
        ("a2a3-48c", 48, 4096, 306.58),
        ("a2a3-48c", 48, 16384, 268.5),
        ("950", 1, 4096, 8924.021),
        ("950", 64, 4096, 310.489),
        ("950", 64, 21760, 251.684),
    ],
)
def test_a_published_add_with_one_buffer_is_timed_well(soc, cores, tile, measured_us):
    assert add_us(soc, cores, tile, single_buffered=True) == pytest.approx(measured_us, rel=0.15)


def test_a_second_buffer_gains_little_at_the_memorys_limit():
    one, two = (add_us("a2a3-48c", 48, 16384, single) for single in (True, False))
    assert one / two == pytest.approx(268.5 / 264.02, abs=0.01)


def test_one_buffer_with_one_large_tile_is_no_gain_over_two_buffers():
    assert add_us("a2a3-48c", 1, 8192, True, 8192) > add_us("a2a3-48c", 1, 4096, False, 8192)


def test_more_cores_than_the_platform_has_take_turns():
    terms = SHIPPED["a2"][1]
    queued, honest = Work(cores=120, transfers=100), Work(cores=40, blocks=120, transfers=300)
    assert time_us(queued, CHIP, terms) == pytest.approx(time_us(honest, CHIP, terms))
    queued = queued._replace(core_bytes=1000, single_buffered_bytes=1000)
    honest = honest._replace(core_bytes=3000, single_buffered_bytes=3000)
    assert time_us(queued, CHIP, terms) == pytest.approx(time_us(honest, CHIP, terms))


@pytest.mark.parametrize("field", [name for name in Work._fields if name != "written_bytes"])
def test_every_field_of_work_costs_something(field):
    least = Work(cores=1, core_bytes=1, transfers=1)
    more = least._replace(**{field: 1000})
    assert time_us(more, *SHIPPED["950"]) > time_us(least, *SHIPPED["950"])


@given(
    work=WORKS,
    field=st.sampled_from([name for name in Work._fields[2:] if name != "written_bytes"]),
    family=st.sampled_from([*SHIPPED]),
)
def test_more_work_on_the_same_cores_is_never_faster(work, field, family):
    doubled = [field, "single_buffered_bytes"] if field == "core_bytes" else [field]
    more = work._replace(**{name: 2 * getattr(work, name) for name in doubled})
    assert time_us(more, *SHIPPED[family]) >= time_us(work, *SHIPPED[family]) * (1 - 1e-12)


@given(works=st.lists(WORKS, min_size=1, max_size=4), family=st.sampled_from([*SHIPPED]))
def test_the_fit_and_the_search_use_one_model(works, family):
    terms = SHIPPED[family][1]
    one_by_one = [time_us(work, CHIP, terms) for work in works]
    assert times_us(stacked(works), CHIP, terms).tolist() == pytest.approx(one_by_one, rel=1e-12)


def test_every_term_has_a_prior():
    assert {name for family in families() for name in priors_of(family)} == set(Terms._fields)


@pytest.mark.parametrize(
    ("platform", "cause"),
    [
        ({"family": "310p"}, "no terms for the family '310p'"),
        ({"mhz": 0}, "`mhz` should be a positive number, not 0"),
        ({"gm_gb_s": "fast"}, "`gm_gb_s` should be a positive number, not 'fast'"),
    ],
)
def test_a_platform_that_cannot_be_timed_is_refused(platform, cause):
    with pytest.raises(tuner.InputError, match=cause):
        chip_of(platform)


@pytest.mark.parametrize(
    ("elements", "spread_us", "floored_us"),
    [(1024, 4.76, 3.48), (4096, 6.02, 3.86), (16384, 5.94, 5.5)],
)
def test_apply_ftrls_own_terms_fit_its_published_timings(
    workspace, elements, spread_us, floored_us
):
    spread, floored = (
        tuner.plan(
            "apply_ftrl",
            {"shape": [elements], "dtype": "float32"},
            soc="ascend910b4",
            constants={"MIN_ELEM_PER_CORE": floor},
            cost=True,
        ).modelled_us
        for floor in (0, 512)
    )
    assert (spread, floored) == pytest.approx((spread_us, floored_us), rel=0.15)
    assert floored < spread
