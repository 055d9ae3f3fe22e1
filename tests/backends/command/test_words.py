"""A field arrives as one shell word, whatever it holds."""

import os
import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.backends.command.project import checks, space, tuned
from tuner.backends.command.words import fill
from tuner.errors import InputError

SHOW = r"printf '<%s>' "
PLACES = {
    SHOW + "{x}": "<@>",
    SHOW + "--x={x}. {x}{x}": "<--x=@.><@@>",
    SHOW + '"it\'s {x}"': "<it's @>",
    SHOW + "'\"{x}\\'": '<"@\\>',
    SHOW + r"\' {x}": "<'><@>",
    SHOW + '"$(printf %s. {x}) {x}"': "<@. @>",
    SHOW + '"`printf %s. {x}` {x}"': "<@. @>",
    f"# it's a comment\n({SHOW} a#b {{x}})": "<a#b><@>",
    f"cat <<END\nit's {{x}}\nEND\n{SHOW} {{x}}": "it's @\n<@>",
    f"cat <<-'END'\nit's\n\tEND\n{SHOW} $((1 << 2)) {{x}}": "it's\n<4><@>",
    f'A=a; {SHOW} "$A{{x}}" {{x}}>&1': "<a@><@>",
}
TEXTS = st.text("a1 \n\t'\"\\$`(){}*?~#;&|<>!=-算") | st.text(
    st.characters(codec="utf-8", exclude_characters="\0")
)


def through_sh(command, **fields):
    filled = fill(command, fields)
    variables = os.environ | filled.variables
    return subprocess.check_output(["/bin/sh", "-c", filled.command], env=variables).decode()


@settings(max_examples=50)
@given(TEXTS)
@example("")
@example("2")
@example("{x} $(echo no) *")
def test_any_text_arrives_whole_wherever_its_field_stands(text):
    assert through_sh("\n".join(PLACES), x=text) == "".join(PLACES.values()).replace("@", text)


def test_a_list_has_commas_and_other_values_are_spelt_as_in_toml():
    shown = through_sh(SHOW + "{a} {b} {c} {d}", a=[64, 64], b=[], c=True, d=-0.5)
    assert shown == "<64,64><><true><-0.5>"


def test_only_a_field_is_replaced(monkeypatch):
    monkeypatch.setenv("point", "shell")
    run = "echo time_us=1; echo check=${point} {point} | awk '{print}' | awk '{print $1, $2}'"
    assert checks(space(top={"workloads": [{"point": "a"}]}, run=run), 1) == ["shell a"]


def test_a_quoted_here_document_takes_plain_fields_alone():
    assert through_sh("cat <<'END'\n{x}\nEND", x=[1, 2]) == "1,2\n"
    with pytest.raises(InputError, match="quoted here-document; pass it as an argument"):
        fill("cat <<'END'\n{x}\nEND", {"x": "a b"})


@pytest.mark.parametrize(
    ("run", "workloads", "cause"),
    [
        ("echo {shap}", [{"shape": 1}], "unknown field 'shap'; did you mean 'shape'?"),
        ("echo {n}", [{"n": 1}, {"m": 2}], "it takes {n}, which the workload m=2 lacks"),
        ("echo {n}", [{"n": "\0"}], "{n} holds a NUL character"),
    ],
)
def test_a_field_that_cannot_arrive_is_refused_before_any_build(run, workloads, cause):
    space(top={"workloads": workloads}, run=run)
    assert f"tile.toml: command.run: {cause}" in tuned(status=2).error
