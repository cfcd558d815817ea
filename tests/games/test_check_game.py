"""Each requirement in `docs/adding-a-game.md`, broken, gives a message that names it."""

import dataclasses
import random
import re

import numpy as np
import pytest
from support import ROOT, every_variant, run_python

from tilecore import CHANCE, OVER, Game, Setup, check_game, kernel
from tilecore.kit import Numbering, dense_kernel, end_part, mark_amount, mark_cells
from tilecore.state import Dealer

# One set of kernels holds every fault, so that it is compiled once.
FAULTS = {
    (NO_ACTION := 1): "`legal` must give at least one action",
    (REPEATS := 2): "no action twice, and it repeats 'take 1'",
    (UNNAMED_ACTION := 3): "each action that `legal` writes.* from 0 to 2, not 3",
    (MISCOUNTS := 4): "must write as many actions as it returns",
    (BAD_PLAYER := 5): "CHANCE or OVER in state.player, not 2",
    (ABOVE_ONE := 6): r"`observe` must write values from 0 to 1, and out\[0\] is 2.0",
    (NAN := 7): r"`observe` must write values from 0 to 1, and out\[0\] is nan",
    (PAST_OUT := 8): "`observe` must stay within its arrays.*observation makes `out` 1 long",
    (PAST_RELATIVE := 99): "`observe_relative` must stay within its arrays.*relative_observation makes `out` 1 long",
    (PAST_FIELD := 9): "`play` must stay within its arrays",
    (ZERO_WEIGHTS := 10): "the sum of the weights of `odds` must be an integer from 1",
    (NEGATIVE_WEIGHT := 11): "the weight that `odds` gives 'tails'.*not -1",
    (FRACTIONAL_WEIGHT := 12): "the weight that `odds` gives 'tails'.*not 1.5",
    (HUGE_WEIGHTS := 13): "the sum of the weights of `odds`",
    (UNWRITTEN_WEIGHT := 14): "must write every weight, zeros too, and it wrote none for 'tails'",
    (UNNAMED_OUTCOME := 15): "the number of outcomes that `odds` returns.* from 1 to 2, not 3",
    (BAD_PILE := 16): "`pile`, as an index of outcome_names",
    (ENDLESS := 17): r"must end within 100 moves \(max_moves\).*play goes on",
    (ENDLESS_CHANCE := 18): "must end within 100 moves.*chance is still moving",
    (WIDE_MARGIN := 19): "trail by more than max_margin=1",
    (FRACTIONAL_SCORE := 20): "the `score` of seat 0 must be an integer.*not 0.5",
    (BAD_TIEBREAK := 21): "the `tiebreak` of seat 0 must be an integer from 0 to 16,777,215, not -1",
    (BAD_OPENING := 22): "`is_opening` the same player must move",
    (NAN_WORTH := 23): "`worths` must write a finite value",
    (NAN_FORECAST := 24): "the `forecast` of seat 0 must be a finite number",
    (NAN_FEATURE := 25): "`features` must write finite values",
    (PAST_FEATURES := 26): "`features` must stay within its arrays.*feature_count",
    (LEGAL_WRITES := 27): "only `play` may change the state, and `legal` changed stones",
    (SCORE_WRITES := 28): "only `play` may change the state, and `score` changed score",
    (RULES_CHANGE := 29): "`rules` must never change",
    (RANDOM_PLAY := 30): "`play` must give the same result each time",
    (ASSERTS := 31): "`play` raised AssertionError",
    (PAST_INPUTS := 33): "`inputs` must mark inputs below input_count=3, and it marks 3",
    (OPEN_PART := 34): "`inputs` must call end_part after its last mark",
    (NO_PART := 35): "`inputs` must call end_part",
    (MANY_MARKS := 36): "at most 4,096 marks",
    (MANY_PARTS := 37): "at most 64 parts",
    (NAN_AMOUNT := 38): "`inputs` must mark finite amounts",
}
STUCK = 32
NUMBERING = Numbering()
AMOUNT, CELLS = NUMBERING.group(1), NUMBERING.group(2)
POSITION = np.dtype([("player", np.int8), ("stones", np.int64), ("turn", np.int64), ("score", np.int64, 2)], align=True)
RULES = np.dtype([("players", np.int64), ("fault", np.int64), ("spare", np.int64)])


@kernel
def has(rules, state, fault):
    return rules.fault == fault and state.stones <= 7


@kernel
def legal(rules, state, actions):
    for action in range(3):
        actions[action] = action
    if has(rules, state, REPEATS):
        actions[1] = 0
    if has(rules, state, UNNAMED_ACTION):
        actions[0] = 3
    if has(rules, state, LEGAL_WRITES):
        state.stones = 99
    return 0 if has(rules, state, NO_ACTION) else 4 if has(rules, state, MISCOUNTS) else min(3, state.stones)


@kernel
def play(rules, state, move):
    if has(rules, state, ASSERTS):
        raise AssertionError
    while has(rules, state, STUCK):
        state.turn += 1
    if state.player == CHANCE:
        if not has(rules, state, ENDLESS_CHANCE):
            state.player = 2 if has(rules, state, BAD_PLAYER) else state.turn % 2
        return
    if has(rules, state, RULES_CHANGE):
        rules.spare = 1
    if not has(rules, state, ENDLESS):
        state.stones -= move + 1
    state.score[state.player + 2 * has(rules, state, PAST_FIELD)] = state.stones == 0
    state.turn += random.randrange(1 << 30) if has(rules, state, RANDOM_PLAY) else 1
    state.player = CHANCE if state.stones else OVER


@kernel
def odds(rules, state, weights):
    weights[0] = 1
    if not has(rules, state, UNWRITTEN_WEIGHT):
        weights[1] = -1 if has(rules, state, NEGATIVE_WEIGHT) else 1.5 if has(rules, state, FRACTIONAL_WEIGHT) else 1
    if has(rules, state, ZERO_WEIGHTS) or has(rules, state, HUGE_WEIGHTS):
        weights[0] = weights[1] = (rules.fault == HUGE_WEIGHTS) << 30
    return 2 + has(rules, state, UNNAMED_OUTCOME)


@kernel
def pile(rules, state):
    return int(has(rules, state, BAD_PILE))


@kernel
def score(rules, state, seat):
    if has(rules, state, SCORE_WRITES):
        state.score[seat] = 5
    return state.score[seat] * (1 + has(rules, state, WIDE_MARGIN)) + has(rules, state, FRACTIONAL_SCORE) / 2


@kernel
def tiebreak(rules, state, seat):
    return -1 if has(rules, state, BAD_TIEBREAK) else 0


@kernel
def observe(rules, state, seat, out):
    value = 2 if has(rules, state, ABOVE_ONE) else np.nan if has(rules, state, NAN) else 1 / (1 + state.stones)
    out[int(has(rules, state, PAST_OUT))] = value


@kernel
def observe_relative(rules, state, seat, out):
    out[int(has(rules, state, PAST_RELATIVE))] = 1


@kernel
def features(rules, state, seat, out):
    out[1 + has(rules, state, PAST_FEATURES)] = np.inf if has(rules, state, NAN_FEATURE) else state.stones


@kernel
def inputs(rules, state, seat, sparse):
    if has(rules, state, NO_PART):
        return
    for _ in range(4096 if has(rules, state, MANY_MARKS) else 1):
        mark_amount(sparse, AMOUNT, np.nan if has(rules, state, NAN_AMOUNT) else state.stones)
    mark_cells(sparse, CELLS, 0b100 if has(rules, state, PAST_INPUTS) else 0b10)
    for _ in range(64 + has(rules, state, MANY_PARTS)):
        end_part(sparse)
    if has(rules, state, OPEN_PART):
        mark_amount(sparse, AMOUNT, 1)


@kernel
def forecast(rules, state, seat):
    return np.nan if has(rules, state, NAN_FORECAST) else 0.0


@kernel
def worths(rules, state, actions, out):
    for index in range(len(actions)):
        out[index] = np.nan if has(rules, state, NAN_WORTH) else actions[index]


@kernel
def is_opening(rules, action):
    return rules.fault == BAD_OPENING and action == 0


class Nim(Game):
    """A coin is tossed between turns."""

    stones: int = 12
    fault: int = 0
    kernels = (
        legal,
        play,
        odds,
        pile,
        score,
        tiebreak,
        observe,
        observe_relative,
        features,
        inputs,
        forecast,
        worths,
        is_opening,
    )

    def setup(self):
        return Setup(
            start=np.array([(0, self.stones, 0, 0)], POSITION),
            rules=np.array([(2, self.fault, 0)], RULES),
            action_names=["take 1", "take 2", "take 3"],
            outcome_names=[["heads", "tails"]],
            observation={"stones": (1,)},
            relative_observation={"one": (1,)},
            feature_count=2,
            input_count=NUMBERING.count,
            max_margin=1,
            max_moves=100,
        )


def changed(without=(), attributes=None, **fields):
    def setup(self):
        return dataclasses.replace(Nim.setup(self), **fields)

    kernels = tuple(each for each in Nim.kernels if each not in without)
    return type("Changed", (Nim,), {"name": Nim.name, "setup": setup, "kernels": kernels, **(attributes or {})})


def test_a_sound_game_passes_though_its_field_has_a_kernels_name():
    check_game(Nim)
    assert Nim(stones=1).replay(["take 1"]).scores() == [1, 0]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_requirement_is_named_with_its_moves(fault):
    with pytest.raises(ValueError, match=rf"^Nim\(stones=12, fault={fault}\): .*{FAULTS[fault]}.* after .*\['take \d'"):
        check_game(Nim(fault=fault))


def test_the_moves_in_the_message_lead_to_the_fault():
    with pytest.raises(ValueError) as caught:
        check_game(game := Nim(fault=NO_ACTION), games=np.int64(1), seed=np.array([3]))
    moves = re.findall(r"'(.*?)'", str(caught.value).partition("after the moves")[2])
    assert not game.replay(moves).legal_moves()


def test_a_kernel_that_never_returns_is_named():
    script = "import test_check_game as t, tilecore.contract.checker as c; c.KERNEL_SECONDS = 0.5; "
    script += "c.check_game(t.Nim(fault=32))"
    path = f"import sys; sys.path += [{str(ROOT / 'tests')!r}, {str(ROOT / 'tests' / 'games')!r}]; "
    assert "`play` must return" in run_python("-c", path + script, status=1).stderr


@pytest.mark.slow
def test_a_game_that_was_not_checked_still_does_not_hang():
    with pytest.raises(ValueError, match="no outcome a weight"):
        Nim(fault=ZERO_WEIGHTS).new().rollouts(1)
    with pytest.raises(ValueError, match="does not end"):
        Nim(fault=ENDLESS_CHANCE).new().rollouts(1)
    state = Nim(stones=5, fault=ENDLESS_CHANCE).replay(["take 1"])
    with pytest.raises(ValueError, match="max_moves"):
        Dealer(state.game, 0).deal(state)


def test_chance_in_mid_game_needs_odds():
    with pytest.raises(ValueError, match="CHANCE, which needs an `odds` kernel and outcome_names"):
        check_game(changed(outcome_names=()))


def test_a_setup_that_shuffles_is_refused():
    counts = iter(range(5, 9))
    shuffled = changed(attributes={"setup": lambda self: Nim(stones=next(counts)).setup()})
    with pytest.raises(ValueError, match=r"setup\(\) must give the same start"):
        check_game(shuffled)


def test_a_kernel_that_recurses_is_named(monkeypatch):
    @kernel
    def tiebreak(rules, state, seat):
        return AGAIN(rules, state, seat)  # noqa: F821

    monkeypatch.setitem(globals(), "AGAIN", tiebreak)
    with pytest.raises(ValueError, match="tiebreak calls tiebreak, and a kernel cannot recurse"):
        changed(attributes={"kernels": (*Nim.kernels, tiebreak)})().new().scores()


def start(player, kind=np.int64):
    return np.array([(player,)], [("player", kind)])


def option(name, *default):
    return {"__annotations__": {name: int}, **dict(zip([name], default, strict=False))}


def kernel_named(name, function):
    function.__name__ = name
    return {"kernels": (*Nim.kernels, kernel(function))}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": (0, 1)}, "start must be an array of one record"),
        ({"start": start(2)}, "start.player must be CHANCE or a seat from 0 to 1, not 2"),
        ({"start": start(OVER)}, "start.player"),
        ({"start": start(0, np.uint8)}, "signed integer"),
        ({"start": start(0, float)}, "one integer"),
        ({"start": start(0, object)}, "no Python objects"),
        ({"rules": np.zeros(1, RULES)}, "rules.players is 0, and the game has 2"),
        ({"action_names": []}, "the number of actions"),
        ({"action_names": map(str, range(4097))}, "the number of actions"),
        ({"action_names": range(3)}, "a text for each move"),
        ({"action_names": ["take 1", "Take  1"]}, "'take 1' is repeated"),
        ({"outcome_names": [1, 2]}, "each pile of outcome_names must be a list"),
        ({"outcome_names": [["a", "a"]]}, "'a' is repeated"),
        ({"outcome_names": [["a"]] * 17}, "the number of piles"),
        ({"outcome_names": [map(str, range(257))]}, "the number of outcomes"),
        ({"without": [odds]}, "needs an `odds` kernel"),
        ({"start": start(CHANCE), "outcome_names": ()}, "needs outcome_names"),
        ({"observation": (3,)}, "a dict of names and shapes"),
        ({"observation": {"x": 3}}, "the shape of 'x'"),
        ({"observation": {"x": (-1,)}}, "the shape of 'x'"),
        ({"observation": {}}, "the size of the observation"),
        ({"max_margin": -1}, "max_margin"),
        ({"max_moves": 0}, "max_moves"),
        ({"typical_margin": 0}, "typical_margin"),
        ({"typical_worth": np.nan}, "typical_worth"),
        ({"without": [features]}, "no `features` kernel"),
        ({"attributes": {"setup": lambda self: None}}, "must return a Setup"),
        ({"attributes": {"kernels": legal}}, "a tuple of kernels"),
        ({"attributes": kernel_named("score", lambda state: 0)}, r"score must take .*\(rules, state, seat\)"),
        ({"attributes": kernel_named("scores", lambda: 0)}, "did you mean 'score'"),
        ({"attributes": {"players": 9}}, "players must be an integer from 2 to 8"),
        ({"attributes": {"name": 3}}, "must be text"),
        ({"attributes": {"observation_version": "new"}}, "observation_version"),
        ({"attributes": option("reward", 1)}, "rename the option 'reward'"),
        ({"attributes": option("replay", 1)}, "rename the option 'replay'"),
        ({"attributes": option("size")}, "'size' .* needs a default"),
    ],
)
def test_what_is_free_to_check_is_refused_when_the_game_is_made(change, message):
    with pytest.raises(ValueError, match=message):
        changed(**change)()


def test_the_contract_suite_varies_a_plain_option():
    assert {game.stones for game in every_variant(Nim)} == {12, 13}


def test_a_dense_observation_that_leaves_a_value_unwritten_is_named():
    kernels = tuple(dense_kernel(each.py_func) if each is observe else each for each in Nim.kernels)
    half = changed(attributes={"kernels": kernels}, observation={"stones": (2,)})
    with pytest.raises(ValueError, match=r"`observe` must write values from 0 to 1 everywhere, and out\[1\] is nan"):
        check_game(half, games=1)
