"""What was checked beside the listed workloads: other sizes, and the operator's tiling tests."""

from tuner.report.text import counted, ratio_text
from tuner.verdict import Verdict
from tuner.verdict.writeback import TilingTestResult, UpdatedExpectation


def check_rows(verdict: Verdict) -> list[tuple[str, str]]:
    rows = [("unlisted inputs", _unlisted_text(verdict))]
    rows += [("tiling tests", _tests_text(verdict.tiling_tests))] if verdict.tiling_tests else []
    return [(name, text) for name, text in rows if text]


def updates(verdict: Verdict) -> tuple[UpdatedExpectation, ...]:
    return verdict.tiling_tests.updates if verdict.tiling_tests else ()


def tests_word(verdict: Verdict) -> str:
    """The space's test and the tiling tests in one. A pass must not hide that some did not run."""
    if verdict.test == "failed":
        return "failed"
    tests = verdict.tiling_tests
    if tests and not (tests.status == "none" and verdict.test):
        return tests.status.replace("_", " ")
    return verdict.test or ""


def failure_text(verdict: Verdict) -> str:
    """Why tests hold the change back, if they do."""
    if verdict.test == "failed":
        return f"the space's test fails: {verdict.test_failure or 'no cause was stored'}"
    if (tests := verdict.tiling_tests) and tests.status == "failed":
        return f"a tiling test fails: {tests.reason or 'no cause was stored'}"
    return ""


def _unlisted_text(verdict: Verdict) -> str:
    if not (check := verdict.unlisted):
        return ""
    if not check.planned:
        return "none could be planned, so only the listed workloads are checked"
    text = f"{counted(check.planned, 'more input')} planned and checked"
    if check.measured:
        text += f", {check.measured:,} of them {verdict.evidence}"
    if check.worst_ratio is None:
        return f"{text} for safety only; none was timed"
    where = f": {check.worst_workload}" if check.worst_workload else ""
    return f"{text}; the worst is {ratio_text(check.worst_ratio)} ({verdict.evidence}){where}"


def _tests_text(tests: TilingTestResult) -> str:
    cases = counted(tests.cases, "case")
    text = {
        "passed": f"passed, {cases}",
        "updated": f"passed, {cases}, with {counted(len(tests.updates), 'literal')} "
        "updated to the new plan",
        "failed": "FAILED",
        "not_run": "not run",
        "none": "the operator has none",
    }[tests.status]
    mark = ";" if tests.status in ("passed", "updated") else ":"
    return f"{text}{mark} {tests.reason}" if tests.reason else text
