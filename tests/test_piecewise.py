from hypothesis import given
from hypothesis import strategies as st

from tuner.piecewise import Piece, is_rule, pieces_of, piecewise, thresholds, value_at

KINDS = (
    st.integers(-(2**63), 2**64),
    st.floats(allow_nan=False, allow_infinity=False),
    st.booleans(),
    st.text(st.sampled_from('a:, "\\1算'), max_size=6) | st.just("1 up to 2, else"),
)


@given(st.data(), st.sampled_from(KINDS), st.sets(st.integers(0, 2**53), max_size=4))
def test_every_size_gets_the_value_of_its_piece(data, kind, ends):
    pieces = [Piece(up_to, data.draw(kind)) for up_to in (*sorted(ends), None)]
    value, low = piecewise(pieces), 0
    for up_to, own in pieces:
        assert value_at(value, low) == own == value_at(value, low if up_to is None else up_to)
        low = (up_to or 0) + 1
    assert piecewise(pieces_of(value)) == value
    assert is_rule(value) == (len({piece.value for piece in pieces}) > 1)


def test_a_rule_reads_as_words_and_a_choice_is_none():
    rule = piecewise([Piece(8, 2), Piece(250_000, 2), Piece(None, 40)])
    assert rule == "2 up to 250000, else 40"
    assert thresholds([rule, 7, "1 up to 9, else 2", "Mode::kFast"]) == [9, 250_000]
    assert not any(map(is_rule, ["up to", "else 4", "a up to 3, else b", 4]))
