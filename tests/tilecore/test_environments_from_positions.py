"""An environment that is reset to a typed position knows where that game's moves began."""

import pickle

import gymnasium
import pytest
from support import ENV_IDS, decisions

from tilecore import Record


@pytest.mark.parametrize("env_id", ENV_IDS.values())
def test_the_record_of_an_episode_holds_its_position_and_that_of_the_next_does_not(env_id):
    env = gymnasium.make(env_id, opponent="random").unwrapped
    text = decisions(env.game, 0)[30].to_toml()
    start = env.game.from_toml(text)
    start.play(start.legal_moves()[0])
    for options, position in (({"state": start}, text), (None, None)):
        _, info = env.reset(seed=0, options=options)
        env, is_over = pickle.loads(pickle.dumps(env)), False
        while not is_over:
            _, _, is_over, _, info = env.step(int(info["action_mask"].argmax()))
        record = Record.from_state(env.state)
        assert record.position == position
        assert record.check().to_svg() == env.state.to_svg()
