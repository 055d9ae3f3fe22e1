from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuner.session.schedule import Priority, share

priorities = st.builds(
    Priority, st.sampled_from([1, 2, 3, 6]), enough=st.floats(2, 1e4) | st.just(inf)
)


@given(st.floats(0, 1e5), st.lists(priorities, min_size=1, max_size=20))
def test_the_shares_add_up_to_the_time(seconds, every):
    left = seconds
    for number, own in enumerate(every, start=1):
        given = share(left, own, every[number:])
        assert 0 <= given <= left * (1 + 1e-9)
        left = max(left - given, 0)
    assert left == pytest.approx(0, abs=1e-6)


def test_a_space_that_was_searched_whole_keeps_only_what_it_needs():
    assert share(1000, Priority(), [Priority(enough=10), Priority()]) == 495
    assert share(inf, Priority(), [Priority(enough=10), Priority()]) == inf
