"""The data set of `examples/offline_data.py` is right, with chance and without, and from a deterministic bot."""

import runpy

import numpy as np
import pytest
from support import DATA, ROOT

import agents
from experiments.games import make_game
from tilecore import CHANCE

collect = runpy.run_path(str(ROOT / "examples" / "offline_data.py"))["collect"]
PEBBLES, DICE = f"{DATA / 'pebbles.py'}:Plain", f"{DATA / 'arena' / 'dice.py'}:Dice"


class FirstMove(agents.Agent):
    def act_batch(self, positions):
        return positions.action_mask().argmax(axis=1)


def replayed(game, episode):
    """The episode's last state, reached by `State` alone. A die's roll is read from the observation."""
    state = game.new()
    columns = (episode[key] for key in ("observations", "masks", "actions", "seats"))
    for observation, mask, action, seat in zip(*columns, strict=True):
        if state.player == CHANCE:
            state.play(state.legal_moves()[round(observation[0] * 6) - 1])
        assert state.player == seat
        assert np.array_equal(state.observation(seat, "relative"), observation)
        assert np.array_equal(state.action_mask(), mask) and mask[action]
        state.play(action)
    return state


@pytest.mark.parametrize(("name", "games"), [("pebbles", 8), ("dice", 300)])
def test_episodes_are_whole_legal_and_all_different(name, games):
    game = make_game(DICE, {"players": 3}) if name == "dice" else make_game(PEBBLES, {})
    data = collect(game, FirstMove(), games)
    ids = data["episode_ids"]
    assert np.array_equal(np.unique(ids), np.arange(games)) and (np.diff(ids) >= 0).all()
    assert np.array_equal(data["episode_ends"], np.diff(ids, append=games) == 1)
    assert not data["rewards"][~data["episode_ends"]].any()

    histories = set()
    for number in range(games):
        episode = {key: column[ids == number] for key, column in data.items()}
        last, rewards = replayed(game, episode), episode["rewards"][-1]
        assert last.is_over
        assert rewards.sum() == pytest.approx(0, abs=1e-6)
        assert np.flatnonzero(rewards == rewards.max()).tolist() == list(last.winners())
        histories.add(tuple(last.moves))
    assert len(histories) == games


def test_more_games_than_there_are_is_refused():
    with pytest.raises(ValueError, match="different games came up"):
        collect(make_game(PEBBLES, {}), FirstMove(), 22)  # Seven pebbles can be taken in 21 ways.
