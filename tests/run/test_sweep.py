"""A search in a fixed order takes a shorter way to the same times, counts and log."""

from pathlib import Path

import pytest

from tests.support import OPS, TABLE_TILING, replace_text, table_space
from tuner.backends.registry import create_backend
from tuner.pool.sweep import Reader, Sweeper
from tuner.pool.worker import Worker, checked_plans
from tuner.pool.workers import InProcess
from tuner.records import Failure
from tuner.run.clock import Clock
from tuner.run.decide import decide
from tuner.run.measuring.measure import Measurer
from tuner.run.prepare import prepare
from tuner.score import better_than_current
from tuner.session.settings import Settings
from tuner.space.candidates import Candidates
from tuner.space.load import load_space
from tuner.store.log import RunLog

KERNEL = Path("ops/table/kernel.py")
SPARE = "[constants.SPARE]\nlow = 0\nhigh = 5"
COSTS = [[9, 8, 8, 0, 7, -1, 6, 7], [5, 5, 4, 4, 3, 3, 6, 2]]


def log_of(space, name):
    Path(name).mkdir()
    return RunLog(Path(name), space.keys, [each.label for each in space.workloads], "modelled")


def both_ways(file, budget=None):
    """The results of a sweep, once they are seen to be those of plain measurements."""
    space = load_space(file)
    backend = create_backend(space, "model")
    others = [each for each in Candidates(space).in_random_order(1) if each != space.current]
    batches = [[space.current], others[:2], others[2:25], others[25:90]]
    swept, plain = (
        Measurer(space, InProcess(Worker(backend)), log_of(space, name), budget) for name in "ab"
    )
    results = [times for _, times in swept.sweep(batches)]
    assert results == [plain.times(plain.plan(batch)) for batch in batches[: len(results)]]
    short = [len(times) < len(batch) for times, batch in zip(results, batches, strict=False)]
    assert not any(short[:-1]) and (short[-1] or len(results) == len(batches))
    assert (swept.count, swept.memo.history) == (plain.count, plain.memo.history)
    assert Path("a/samples.jsonl").read_text() == Path("b/samples.jsonl").read_text()
    return [each for times in results for each in times]


def kinds(results):
    return {each.kind for each in results if isinstance(each, Failure)}


@pytest.mark.parametrize("op", OPS)
def test_on_the_shipped_spaces(workspace, op):
    assert len(both_ways(Path("search_spaces", f"{op}.toml"))) > 10


@pytest.mark.parametrize("memo", ["true", "false"])
def test_with_refused_unsafe_and_held_out_plans(table, memo):
    results = both_ways(table_space(*COSTS, held_out=[COSTS[1]], top=f"memo={memo}", tables=SPARE))
    assert (len(results), kinds(results)) == (48, {"refused", "unsafe"})


@pytest.mark.parametrize("budget", range(2, 9))
def test_up_to_a_budget(table, budget):
    assert len(both_ways(table_space(*COSTS, tables=SPARE), budget)) < 48


@pytest.mark.parametrize(
    ("transfers", "kind"),
    [("plan.cost + 0 // (plan.cost - 7)", "crash"), ("abs(plan.cost - 7)", "bad_time")],
)
def test_where_a_measurement_fails(table, transfers, kind):
    replace_text(KERNEL, "transfers=plan.cost", f"transfers={transfers}")
    assert kind in kinds(both_ways(table_space(*COSTS, tables=SPARE)))


def test_a_plan_that_was_safe_for_one_candidate_is_checked_again_for_the_next(table):
    replace_text(KERNEL, "plan.cost < 0", "SPARE == 2")
    replace_text(KERNEL, "INTERFACE", "from .tiling import SPARE\nINTERFACE")
    results = both_ways(table_space([4] * 8, tables=SPARE))
    assert sum(isinstance(each, Failure) for each in results) == 8


def test_a_worker_sends_and_times_each_plan_once(table):
    space = load_space(table_space([9, 8, 8], [5, 5, 4]))
    sweeper, reader = Sweeper(create_backend(space, "model"), timed=[0]), Reader([0])
    replies = [sweeper.sweep([(0,), (1,)]), sweeper.sweep([(2,)])]
    assert [each.new_plans for each in replies] == [[(9,), (5,), (8,)], [(4,)]]
    swept = [each for reply in replies for each in reader.read(reply)]
    assert [each.plans for each in swept] == [((9,), (5,)), ((8,), (5,)), ((8,), (4,))]
    assert [list(each.firsts) for each in swept] == [[0], [0], []]
    assert swept[0].times > swept[1].times == swept[2].times


@pytest.mark.parametrize(
    ("wrong", "message"),
    [("Plan([1])", "tuples, not lists"), ("(1,)", "a NamedTuple"), ("1 // 0", "tiling.py:24: Z")],
)
def test_a_fault_on_a_later_workload_names_it(table, wrong, message):
    made = "Plan(workload.costs[CHOICE])"
    replace_text(TABLE_TILING, made, f"{wrong} if workload.costs[CHOICE] == 3 else {made}")
    failure = checked_plans(load_space(table_space([1, 1], [2, 3])), (1,))
    assert failure.cause.startswith("costs=2,3: ") and message in failure.cause


def test_progress_names_the_best_so_far(table):
    settings = Settings(workers=0)
    run, seen = prepare(table_space(*COSTS, tables=SPARE), settings), []
    workers, log = InProcess(Worker(run.backend)), log_of(run.space, "a")
    decision = decide(run, settings, workers, log, Clock(1e9), lambda *each: seen.append(each))
    assert [count for count, _ in seen] == [1, 3, 7, 15, 31, 48]
    for count, leader in seen:
        ranked = better_than_current(decision.explored.trials[:count], (0, 5))
        assert leader == (ranked[0][0] if ranked else (0, 5))
    assert seen[-1][1] == (7, 5)
