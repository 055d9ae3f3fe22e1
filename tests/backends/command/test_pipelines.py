"""A failure counts in any stage of a pipeline, and a command still does what it did."""

import math
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.backends.command.project import BUILD, FASTER, space, tuned
from tuner.backends.command.pipelines import Pipelines
from tuner.backends.command.process import Limits, run_command

CRASH = "sh -c 'ulimit -c 0; echo 1; kill -s SEGV $$'"
FAIL = "sh -c 'echo 1; exit 3'"
PYTHON = f"{shlex.quote(sys.executable)} -S -c 'while True: print(1)'"


def run(command):
    return run_command(command, Path.cwd(), os.environ, Limits(60, math.inf, 2**20), read=True)


def plainly(command):
    done = subprocess.run(["/bin/sh", "-c", command], capture_output=True, input=b"")
    return done.stdout, done.returncode


@pytest.mark.parametrize(("stage", "cause"), [(CRASH, "by SIGSEGV"), (FAIL, "exit status 3")])
@pytest.mark.parametrize(
    "command",
    [
        "@ | sed s/1/2/",
        "echo | @ 2>&1 | tee log | head -1",
        "@ | grep none",
        "@ | cat; echo check=1",
        "@ | cat || exit 1",
        "cd . && A=1 @ |\n  cat  # why | not\n",
        'echo "time_us=$(@ | cat)"',
        "echo time_us=`@ | cat`",
        "exec @ | cat",
        "set -e; { @; echo on; } | cat",
        "for n in 1 2; do @ | cat; done 2>/dev/null",
        "case a in b|c) ;; (a|d) @ | cat;; esac",
        "if true; then @ | cat; fi",
        "f() { @ | cat; }; f",
        "@ <<'END' | cat\nit's (a | b\nEND\n",
        "echo Broken pipe >&2; @ | tee log",
    ],
)
def test_a_stage_that_fails_is_seen(command, stage, cause):
    failure = run(command.replace("@", stage)).failure
    assert failure.kind == "crash" and cause in failure.cause and "in a pipeline" in failure.cause
    assert failure.output.startswith(f"$ {command.replace('@', stage)}\n")


@pytest.mark.parametrize(
    "command", ["@ | cat || true", "if @ | cat; then :; fi", "echo | @; true", "! @ | grep none"]
)
def test_only_a_crash_counts_where_the_command_deals_with_a_status(command):
    assert run(command.replace("@", FAIL)).failure is None
    assert "SIGSEGV" in run(command.replace("@", CRASH)).failure.cause


@pytest.mark.parametrize(
    "command",
    [
        "yes | head -1 && echo on",
        "yes | cat | grep -m1 y",
        f"{PYTHON} | head -1",
        f"{PYTHON} 2>&1 | sed 1q",
        "echo made 2>&1 | grep warning | tee log",
        "ls *.o | wc -l; cat none 2>/dev/null | wc -l",
        "{ false || true; } | cat",
        'echo "a\\nb" | cat',
        "echo 'a | b' \"c | d\" e\\|f $((1 | (2 | 4))) ${none:-g|h} >| out; cat out",
        "sleep 100 | cat & kill $!; echo $# $0",
        "cat <<-A <<B | cat\n\tx | y\n\tA\nfalse | $(echo z)\nB\necho done | cat",
        "set -- 1 2; for n do echo $n | cat; done | cat",
        'echo "`echo \\"a | b\\" | cat`"',
        "echo if then { | cat; echo a#b | cat",
    ],
)
def test_a_command_that_worked_does_the_same(command):
    ran = run(command)
    expected = b"0 /bin/sh\n" if "sleep" in command else plainly(command)[0]
    assert (ran.failure, ran.stdout) == (None, expected)


@pytest.mark.parametrize(
    "command", ["echo 'a | cat", "echo a | ", "| cat", "if a | b; then", ")|"]
)
def test_the_shell_names_a_mistake(command):
    assert "yntax error" in run(command).failure.cause


FORMS = [
    *("{} | {}", "{} |\n{}", "{}; {}", "{} && {}", "{} || {}", "{} # a | b\n{}"),
    *("( {} ) | {}", "{{ {}; }} 2>&1 | {}", 'echo "$( {} )" | {}', "if {}; then {}; fi"),
    *("case x in y|z) {};; *) {};; esac", "for n in 1 2; do {}; done | {}"),
]
LEAVES = ["cat", "false", "cat; echo 'a|b' $?", 'sed "s|a|(|"', "wc -c"]
COMMANDS = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=8,
)


@settings(max_examples=100)
@given(COMMANDS)
def test_watching_changes_neither_output_nor_status(command):
    script = Pipelines(command, Path(os.devnull)).script
    assert plainly(script) == plainly(command)
    assert script != command or " | " not in command.replace("# a | b", "")


@pytest.mark.parametrize("step", ["build", "run", "test"])
def test_a_candidate_that_fails_before_a_pipe_is_not_written(step):
    work = {"build": BUILD, "run": FASTER, "test": "true"}[step]
    space(**{step: f"( {work}; [ $(cat built) = 1 ] || {CRASH} >/dev/null ) | tee log"})
    verdict = tuned()
    failure = verdict.test_failure if step == "test" else verdict.failures[0]["cause"]
    assert "killed by SIGSEGV" in failure
    assert step == "test" or verdict.verdict == "kept"
