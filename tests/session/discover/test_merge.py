"""A new discovery changes only what the user left as it was."""

import tomllib

from tuner.session.discover.space_file import merged

OLD = """format = 1
op = "../a"

workloads = [
    { shape = [64] },
]

[constants.TILE]
file = "t.cpp"
values = [1, 2]

[constants.LEAST]
file = "t.cpp"
values = [3, 4]
"""
ROWS = '\n[constants.ROWS]\nfile = "t.cpp"\nvalues = [5, 6]\n'
LEAST = OLD[OLD.index("\n[constants.LEAST]") :]


def test_edits_and_comments_stay_and_the_rest_follows():
    edited = OLD.replace("[1, 2]", "[2, 7]  # ours") + "\n[verdict]\nmin_gain = 0.05\n"
    new = OLD.replace("[1, 2]", "[1, 2, 4]").replace("[3, 4]", "[4, 8]").replace("t.cpp", "u.cpp")
    text = merged(OLD, edited, new.replace("[64]", "[65]") + ROWS)
    space = tomllib.loads(text)
    assert "# ours" in text and space["verdict"] == {"min_gain": 0.05}
    assert space["workloads"] == [{"shape": [65]}]
    assert space["constants"] == {
        "TILE": {"file": "u.cpp", "values": [2, 7]},
        "LEAST": {"file": "u.cpp", "values": [4, 8]},
        "ROWS": {"file": "t.cpp", "values": [5, 6]},
    }


def test_a_constant_that_the_user_removed_stays_away():
    text = merged(OLD, OLD.replace(LEAST, ""), OLD.replace("[3, 4]", "[4, 8]"))
    assert [*tomllib.loads(text)["constants"]] == ["TILE"]


def test_a_constant_that_is_no_longer_found_goes_unless_it_was_edited():
    edited = OLD.replace("[1, 2]", "[2, 7]")
    assert [*tomllib.loads(merged(OLD, edited, ""))["constants"]] == ["TILE"]
    assert merged(OLD, OLD, "") is None


def test_a_users_workloads_stay_but_gain_the_guards_of_a_new_sharer():
    guard = '{ shape = [9], _op = "../b" }'
    new = OLD.replace("{ shape = [64] }", f"{{ shape = [65] }}, {guard}")
    text = merged(OLD, OLD.replace("[64]", "[1]"), new)
    assert tomllib.loads(text)["workloads"] == [{"shape": [1]}, {"shape": [9], "_op": "../b"}]
