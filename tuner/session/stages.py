"""Say which stage a run is in, for whoever listens to the `tuner.stages` logger."""

import logging

from tuner.measure.evaluator import Evaluator

STAGES = logging.getLogger("tuner.stages")


def announce(evaluator: Evaluator, stage: str) -> None:
    """The record's `measurements` tells how many the stage has taken by the time it is called."""
    extra = {"measurements": lambda: evaluator.count}
    STAGES.debug("%s: %s", evaluator.problem.space.name, stage, extra=extra)
