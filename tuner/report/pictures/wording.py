"""What pictures must say of a run, so that none promises more than its verdict."""

from tuner.report.summary import counted, speedup_text, values_text
from tuner.store.stored import StoredRun
from tuner.verdict import Finalist, Verdict

SCORE = "unconfirmed score (speedup)"


def noisy(run: StoredRun) -> bool:
    return not run.origin.subject.exact


def search_text(run: StoredRun) -> str:
    verdict = run.verdict
    whole = " (the whole space)" * verdict.whole_space
    return f"{verdict.verdict}; {counted(verdict.trials, 'trial')}{whole}, {verdict.basis}"


def caveat(run: StoredRun) -> str:
    held_out = sum(each.workload.holdout for each in run.verdict.comparisons)
    return (
        "The search's figures are unconfirmed"
        + f", and leave out {counted(held_out, 'held-out workload')}" * bool(held_out)
        + (". Its times are noisy, so the best of them is partly luck." if noisy(run) else ".")
    )


def failing(verdict: Verdict) -> str:
    return "The winner FAILS the space's test." * bool(verdict.test_failure)


def why(verdict: Verdict) -> str:
    """Why the search's best was not chosen, or nothing if it was."""
    if verdict.verdict != "improved":
        return f"Why {verdict.verdict}: {verdict.reason}"
    if verdict.set_aside:
        return f"The best was set aside: it {verdict.set_aside.reason}"
    lost = (e for e in verdict.finalists if e.values == verdict.best and e.outcome != "passed")
    return next((f"The best was not chosen: it {each.reason}" for each in lost), "")


def unsettled(verdict: Verdict) -> Finalist | None:
    """The finalist that an inconclusive verdict waits for, if it has a speedup yet."""
    waiting = (e for e in verdict.finalists if e.outcome == "unsettled" and e.speedup)
    return next(waiting, None) if verdict.verdict == "inconclusive" else None


def unsettled_text(verdict: Verdict) -> str:
    if not ((finalist := unsettled(verdict)) and finalist.speedup):
        return ""
    gain = speedup_text(finalist.speedup, finalist.interval)
    return f"The unsettled finalist has {gain}, unconfirmed: {values_text(finalist.values)}"
