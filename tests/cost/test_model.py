import csv
from statistics import median

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tuner
from tests.support import shared
from tuner import Work
from tuner.cost.model import terms_for, time_us
from tuner.run.plan import Planner

A2, A950, CPU = (terms_for({"family": family}) for family in ("a2", "950", "cpu"))


def test_the_fitted_terms_add_up_as_published():
    assert time_us(Work(cores=40), A2) == pytest.approx(1.43 + 40 * 0.064)
    assert time_us(Work(cores=64, blocks=1024), A950) == pytest.approx(1.43 + 1.92 + 960 * 0.013)
    chip, core = 106e6 / 2.46e6 + 94e6 / 1.27e6, 5e6 / 111e3 + 300 * 0.071
    work = Work(cores=40, bytes=200_000_000, core_bytes=5_000_000, transfers=300)
    assert time_us(work, A2) == pytest.approx(3.99 + (chip**4 + core**4) ** 0.25)


@pytest.mark.parametrize("field", Work._fields)
def test_every_field_of_work_costs_something(field):
    assert time_us(Work(cores=1)._replace(**{field: 1000}), A950) > time_us(Work(cores=1), A950)


@given(
    work=st.builds(Work, **dict.fromkeys(Work._fields, st.integers(0, 10**9))),
    field=st.sampled_from(Work._fields[2:]),
    terms=st.sampled_from([A2, A950, CPU]),
)
def test_more_work_on_the_same_cores_is_never_faster(work, field, terms):
    more = work._replace(**{field: 2 * getattr(work, field)})
    assert time_us(more, terms) >= time_us(work, terms) * (1 - 1e-12)


def test_a_faster_clock_shortens_compute():
    work = Work(cores=1, light_elements=64 * 3000)
    slow, fast = (time_us(work, terms_for({"mhz": mhz})) for mhz in (1500, 3000))
    assert slow - fast == pytest.approx(1)


def test_a_family_without_timings_is_refused():
    with pytest.raises(tuner.InputError, match="no terms for the family '310p'"):
        terms_for({"family": "310p"})


@pytest.mark.parametrize(
    ("elements", "spread_us", "floored_us"),
    [(1024, 4.76, 3.48), (4096, 6.02, 3.86), (16384, 5.94, 5.5)],
)
def test_apply_ftrls_published_timings(workspace, elements, spread_us, floored_us):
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
    assert (spread, floored) == pytest.approx((spread_us, floored_us), rel=0.25)
    assert floored < spread


def test_the_cpu_terms_describe_the_timings_that_they_were_fitted_to(workspace):
    planner, errors = Planner("embedding_shard"), []
    with shared("replay/embedding_shard_cpu.csv").open() as stream:
        for row in csv.DictReader(stream):
            workload = {key: int(row[key]) for key in ("total", "per_unit_size", "row_floats")}
            factor = {"kMaxOverShardingFactor": int(row["kMaxOverShardingFactor"])}
            plan = planner.plan(workload | {"env_core_number": "2"}, {"cpus": 2}, factor, True)
            assert plan.fields["block_size"] == int(row["block_size"])
            measured = median(float(row[key]) for key in row if key.startswith("us_"))
            errors.append(abs(plan.modelled_us / measured - 1))
    assert median(errors) < 0.12


def test_more_cores_than_the_platform_has_take_turns():
    terms = terms_for({"vector_cores": 40})
    queued, honest = Work(cores=120, transfers=100), Work(cores=40, blocks=120, transfers=300)
    assert time_us(queued, terms) == pytest.approx(time_us(honest, terms))
