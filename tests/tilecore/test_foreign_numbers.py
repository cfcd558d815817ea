"""Integers as NumPy and torch hand them over mean what Python's do."""

import numpy as np
import pytest
import torch

from benchmarks.connect_four import ConnectFour
from tilecore import Adapters, IllegalMove, Record
from tilecore.envs.single import Env
from tilecore.envs.vector import VectorEnv
from tilecore.formats.records import Forfeit

FORMS = [np.int64, np.uint8, np.array, lambda n: np.array([n]), torch.tensor, lambda n: torch.tensor([[n]])]


@pytest.fixture(params=FORMS, ids=["int64", "uint8", "0-d", "1-d", "tensor", "2-d tensor"])
def form(request):
    return request.param


def test_states_and_records(form):
    def results(n):
        state = ConnectFour().replay([n(3), n(4)])
        record = Record.from_state(state, seed=n(1), deal=n(2), forfeit=Forfeit(n(0), "late"))
        scores = state.rollouts(n(9), seed=n(1), threads=n(1))
        return record.to_json(), repr(record), scores.tolist(), state.observation(n(1)).tolist()

    assert results(form) == results(int)


def test_a_single_environment(form):
    def moves(n):
        env = Env(ConnectFour, opponent="random", seat=n(1))
        env.reset(seed=n(5))
        env.step(n(3))
        return env.state.moves

    assert moves(form) == moves(int)


def test_batches(form):
    def seen(n):
        envs = VectorEnv(ConnectFour, n(2), opponent="random")
        venv = Adapters(ConnectFour).sb3_env(n(2), opponent="random")
        assert type(envs.num_envs) is type(venv.num_envs) is int
        venv.seed(n(255))
        steps = [envs.reset(seed=n(255))[0], envs.reset(seed=[n(1), None])[0], envs.step([n(3), n(4)])[0], venv.reset()]
        return np.array(steps).tolist()

    assert seen(form) == seen(int)


def test_a_batch_takes_a_column_or_a_tensor_of_actions():
    envs = VectorEnv(ConnectFour, 2, opponent=None)
    for actions in (np.array([[3], [4]]), torch.tensor([3, 4])):
        envs.reset(seed=0)
        assert envs.step(actions)[0].argmax(axis=1).tolist() == [42 + 3 * 6, 42 + 4 * 6]


@pytest.mark.parametrize(
    "action", [3.0, True, np.True_, np.array(3.0), np.array([True]), torch.tensor([3.0])], ids=repr
)
def test_an_action_that_is_a_float_or_a_bool_is_refused(action):
    with pytest.raises(IllegalMove):
        ConnectFour().new().play(action)
    single, batch = Env(ConnectFour, opponent=None), VectorEnv(ConnectFour, 2, opponent=None)
    for env, given in ((single, action), (batch, [1, action])):
        env.reset()
        with pytest.raises(ValueError, match="integer"):
            env.step(given)
