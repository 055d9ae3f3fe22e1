"""Real nights, in real repositories."""

from pathlib import Path

from tests.backends.command.project import command_line
from tests.git import git
from tests.support import json_lines


def night(*arguments, status=0):
    """Each space's JSON, in the order in which they were served."""
    done = command_line("nightly", "--workers", 0, "--json", *arguments, status=status)
    return {each["space"]: each for each in json_lines(done.stdout)}


def summary(entry):
    return Path(entry["summary"]).read_text()


def history(space, results="results"):
    return json_lines(Path(results, space, "history.jsonl").read_text())


def merge(entry):
    for patch in entry["patches"]:
        git("apply", Path(patch["file"]).absolute(), top=patch["top"])


def recorded(name, times, source=None, constant="X"):
    """A space on an exact table, where `times[x]` is the time with its constant at x."""
    Path("search_spaces").mkdir(exist_ok=True)
    rows = "".join(f"{x},{time}\n" for x, time in enumerate(times))
    Path(f"{name}.csv").write_text(f"{constant},time_us\n{rows}")
    if not (file := Path(source or f"{name}.py")).exists():
        file.write_text(f"{constant} = 0\n")
    Path(f"search_spaces/{name}.toml").write_text(
        f'replay = "../{name}.csv"\n'
        f'[constants.{constant}]\nlow = 0\nhigh = {len(times) - 1}\nfile = "../{file}"\n'
    )
