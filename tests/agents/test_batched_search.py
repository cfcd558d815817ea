"""`agents.Search`, with evaluators whose answers are known."""

import numpy as np
import pytest
import torch
from test_search import BRANCHES, RandomTree, after, expectimax

import agents
from benchmarks.connect_four import ConnectFour
from maori_env import Maori
from tilecore import CHANCE, OVER, Game, Positions, Setup, kernel


@kernel
def legal(rules, state, actions):
    actions[0] = 0
    return 1


@kernel
def odds(rules, state, weights):
    weights[:48] = 1
    return 48


@kernel
def play(rules, state, move):
    state.moves += 1
    state.player = CHANCE if state.moves == 1 else OVER if state.moves == 8 else 0


@kernel
def score(rules, state, seat):
    return int(seat == 0)


@kernel
def observe(rules, state, seat, out):
    out[0] = state.moves / 8


class Corridor(Game):
    """Seat 0 wins six moves after a draw of 48 outcomes. A tree that opened them all would need 288 simulations."""

    kernels = (legal, odds, play, score, observe)

    def setup(self):
        return Setup(
            rules=np.array([(2,)], [("players", "i8")]),
            start=np.zeros(1, [("player", "i8"), ("moves", "i8")]),
            action_names=["on"],
            outcome_names=[[f"card {number}" for number in range(48)]],
            observation={"moves": (1,)},
            max_margin=1,
        )


def nothing(positions):
    return np.zeros((len(positions), positions.game.num_actions)), np.zeros((len(positions), positions.game.players))


def exact(positions):
    """A win is 1 and a loss is -0.5, with three seats."""
    values = [1.5 * expectimax(positions[row]).mean(axis=0) - 0.5 for row in range(len(positions))]
    return np.zeros((len(positions), BRANCHES)), np.array(values)


def test_it_finds_the_expectimax_move_with_chance_and_three_seats():
    solved = 0
    for seed in range(40):
        state = RandomTree(seed=seed).new()
        least, most = np.array([expectimax(after(state, move))[:, state.player] for move in "abc"]).T
        best = least.argmax()
        if least[best] > np.delete(most, best).max() + 0.05:
            solved += 1
            result = agents.Search(exact, 300, seed).run(Positions.of([state]))
            assert result.action[0] == result.policy[0].argmax() == best, seed
    assert solved >= 10


def test_the_leaves_of_all_trees_come_in_one_batch_and_each_has_a_mover():
    batches = []
    positions = Maori().positions(20)
    positions.deal(np.random.default_rng(0))
    before = positions.observation()

    def evaluate(leaves):
        batches.append(leaves.player)
        return tuple(map(torch.from_numpy, nothing(leaves)))

    result = agents.Search(evaluate, sims=9, seed=0).run(positions)
    assert np.array(batches).shape == (10, 20) and np.min(batches) >= 0
    assert (positions.observation() == before).all()
    assert np.allclose(result.policy.sum(axis=1), 1) and not result.policy[~positions.action_mask()].any()


def test_the_tree_deepens_through_a_wide_draw():
    assert agents.Search(nothing, sims=128, seed=0).run(Corridor().positions(5)).value[:, 0].min() > 0.1


def test_exploring_samples_the_policy_and_a_seed_repeats():
    def evaluate(positions):
        return np.log(np.tile([6, 1, 1, 0.5, 0.5, 0.5, 0.5], (len(positions), 1))), np.zeros((len(positions), 2))

    positions = ConnectFour().positions(2000)
    first, second = (agents.Search(evaluate, sims=2, seed=1).run(positions, explore=True).action for _ in range(2))
    assert (first == second).all() and np.mean(first == 0) == pytest.approx(0.6, abs=0.04)
    assert not agents.Search(evaluate, sims=2).run(positions).action.any()


def test_it_wins_and_blocks_and_passes_over_a_finished_game():
    games = [[0, 1, 0, 1, 0, 1], [0, 1, 0, 1, 6, 1], [0, 1, 0, 1, 0, 1, 0]]
    result = agents.Search(nothing, sims=400, seed=0).run(Positions.of([ConnectFour().replay(game) for game in games]))
    assert result.action.tolist() == [0, 1, 0] and result.value[[0, 2]].tolist() == [[1, -1]] * 2
    assert not result.policy[2].any()


@pytest.mark.parametrize(
    ("evaluate", "message"),
    [
        (lambda p: nothing(p)[0], r"must return \(logits, values\)"),
        (lambda p: (nothing(p)[0][:, 1:], nothing(p)[1]), r"logits as numbers in the shape \(1, 7\)"),
        (lambda p: (nothing(p)[0], nothing(p)[1][:, 0]), r"values as numbers in the shape \(1, 2\)"),
        (lambda p: (nothing(p)[0] * np.nan, nothing(p)[1]), "NaN or infinity in the logits"),
        (lambda p: (nothing(p)[0] - np.inf, nothing(p)[1]), "NaN or infinity in the logits"),
        (lambda p: (nothing(p)[0], nothing(p)[1] + np.where(p.player[0], np.nan, 0)), "NaN or infinity in the values"),
    ],
)
def test_a_bad_evaluation_is_named(evaluate, message):
    with pytest.raises(ValueError, match=message):
        agents.Search(evaluate, sims=4).act(ConnectFour().new())


def test_too_many_trees_are_refused_before_they_are_made():
    with pytest.raises(ValueError, match="10,000 trees of 1,000,000 simulations"):
        agents.Search(nothing, sims=1_000_000).run(ConnectFour().positions(10_000))
