import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maori_env import Maori
from piecemaker_env import PieceMaker
from tilecore import CHANCE, IllegalMove
from tilecore.compiled import component_data

MARKET = [f"draw {kind}" for kind in range(16)]


def test_fire_11_and_water_8_score_25():
    board = ["FFFFFFF", "FFFFTET", "WWWWWWW", "WETETE.", "ETETETE", "TETETET", "ETETET."]
    components = {
        **component_data(PieceMaker()),
        "pieces": [{"count": 1, "rows": board}],
        "singles": [{"count": 4, "element": "T"}],
    }
    state = PieceMaker(components=components).new()
    while not state.is_over:
        state.play(state.legal_moves()[0])
    assert [move for move in state.moves if move.startswith("card")] == ["card 15", "card 10"]
    assert state.scores() == [25, 0]


def test_chance_is_sampled_by_its_odds():
    state, rng = Maori().new(), np.random.default_rng(0)
    draws = [state.sample_chance(rng) for _ in range(4000)]
    assert state.player == CHANCE
    assert set(draws) == set(state.odds())
    assert draws.count("draw 45") / len(draws) == pytest.approx(5 / 95, abs=0.012)


@pytest.mark.parametrize(
    ("moves", "reason"),
    [
        (["sail 1 pass"], "must now choose the ship's berth"),
        (["start 0", "sail 9 take 1"], "costs 8 shells, and the player has 5"),
        (["start 0", "sail 1 unstore"], "storage is empty"),
        (["start 0", "sail 1 take 0", "place a1 r1"], "palms cannot be turned"),
        (["start 0", "sail 1 take 0", "store", "draw 2"], "none of those"),
    ],
)
def test_an_illegal_move_says_why(moves, reason):
    with pytest.raises(IllegalMove, match=reason):
        Maori().replay([*MARKET, *moves])


WORDS = st.sampled_from(["sail", "take", "place", "draw", "start", "0", "1", "17", "a1", "r1", "-1", "\t", "PASS"])


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.text() | st.lists(WORDS, max_size=4).map(" ".join) | st.integers() | st.floats(), st.integers(15, 17))
def test_any_move_is_played_or_refused(move, length):
    state = Maori().replay([*MARKET, "start 0"][:length])
    try:
        state.play(move)
    except IllegalMove:
        assert len(state.moves) == length
    else:
        assert len(state.moves) == length + 1
