"""The budget of an operator's search on the model, where no flag gives one."""

from tuner.measure.problem import Problem
from tuner.session.settings import Settings
from tuner.session.tune import RunOptions


def within_default_budget(
    problem: Problem, options: RunOptions, settings: Settings
) -> tuple[Problem, RunOptions]:
    return problem, options
