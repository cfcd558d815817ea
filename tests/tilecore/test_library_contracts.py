"""What Gymnasium, Stable-Baselines3 and OpenSpiel expect of any environment."""

import sys

import cloudpickle
import gymnasium
import numpy as np
import pyspiel
import pytest
from gymnasium.envs.registration import EnvSpec
from open_spiel.python.algorithms.minimax import alpha_beta_search
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env
from support import DATA, ENV_IDS, decisions, run_python

import maori_env
from tilecore import Adapters
from tilecore.envs.vector import VectorEnv
from tilecore.loading.classes import load_class

MAORI = ENV_IDS["maori"]
Pebbles = load_class(str(DATA / "pebbles.py"), "Plain")


class OnePebble(Pebbles):
    def setup(self):
        setup = super().setup()
        setup.start["left"] = 1
        return setup


class FirstMove:
    def act(self, state):
        return 0


@pytest.mark.parametrize("opponent", ["random", FirstMove()])
def test_a_batch_whose_learner_never_moves_says_so(opponent):
    with pytest.raises(ValueError, match="ended before the learner's first move"):
        VectorEnv(OnePebble, 2, opponent=opponent, seat=1).reset()
    assert VectorEnv(OnePebble, 50, opponent=opponent).reset(seed=0)[1]["action_mask"][:, 0].all()


@pytest.mark.filterwarnings("ignore:.*render_mode")
def test_sb3_makes_an_environment_by_name_with_no_means_to_draw(monkeypatch):
    monkeypatch.setitem(sys.modules, "resvg_py", None)
    venv = make_vec_env(MAORI, 2)
    assert len(venv.reset()) == 2
    with pytest.raises(ImportError, match=r"\[render\]"):
        venv.render()
    Adapters(Pebbles).register("Pebbles-v0")
    assert make_vec_env("Pebbles-v0", 2, env_kwargs={"opponent": None}).reset().tolist() == [[1], [1]]


def test_each_environment_of_an_sb3_batch_gets_its_own_options():
    venv = maori_env.sb3_env(3, render_mode="ansi")
    first, second = decisions(venv.game, 0)[5], decisions(venv.game, 1)[9]
    venv.set_options([{"state": first}, {"state": second}, {}])
    venv.reset()
    states = venv.get_attr("state")
    assert [state.moves for state in states[:2]] == [first.moves, second.moves]
    assert states[2].moves not in (first.moves, second.moves)


def test_sb3_logs_the_episodes_of_a_batch(capsys):
    venv = Adapters(Pebbles).sb3_env(2, opponent=FirstMove(), seat=0)
    venv.reset()
    for _ in range(2):
        infos = [venv.step(np.array([0, 0]))[3] for _ in range(4)][-1]
        assert [(info["episode"]["r"], info["episode"]["l"]) for info in infos] == [(1, 4), (1, 4)]
    MaskablePPO("MlpPolicy", venv, n_steps=32, n_epochs=1, verbose=1).learn(64)
    assert "ep_rew_mean" in capsys.readouterr().out


def test_a_spec_as_json_makes_the_environment_in_another_process():
    env = gymnasium.make(MAORI, players=np.int64(3), components=DATA / "maori-small.toml")
    script = (
        "import sys, gymnasium; from gymnasium.envs.registration import EnvSpec;"
        "print(repr(gymnasium.make(EnvSpec.from_json(sys.argv[1])).unwrapped.game))"
    )
    assert run_python("-c", script, env.spec.to_json()).stdout == f"{env.unwrapped.game!r}\n"
    envs = gymnasium.make_vec(MAORI, 3, autoreset_mode=gymnasium.vector.AutoresetMode.SAME_STEP)
    twin = gymnasium.make_vec(EnvSpec.from_json(envs.spec.to_json()))
    assert (twin.num_envs, twin.metadata) == (3, envs.metadata)


def test_a_pickled_spec_carries_a_game_that_cannot_be_imported():
    for count in (1, 2):

        class Local(Pebbles):
            number: int = count

        Adapters(Local).register(f"Local{count}-v0")
    for count in (1, 2):
        spec = cloudpickle.loads(cloudpickle.dumps(gymnasium.spec(f"Local{count}-v0")))
        assert gymnasium.make(spec, opponent=None).unwrapped.game.number == count


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_np_random_seed_repeats_an_unseeded_deal(make):
    env = make(MAORI)
    first, second = env.reset()[0], env.reset()[0]
    assert (env.reset(seed=env.np_random_seed)[0] == first).all()
    assert (env.reset()[0] == second).all() and (first != second).any()


def test_a_game_without_chance_is_deterministic_in_openspiel():
    game = Adapters(Pebbles).openspiel_game()
    assert alpha_beta_search(game) == (1, 0)
    pyspiel.random_sim_test(game, num_sims=1, serialize=False, verbose=False)
    assert maori_env.openspiel_game().get_type().chance_mode == pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC


def test_an_id_with_no_version_still_means_v0():
    with pytest.warns(UserWarning, match="Maori-v0"):
        assert gymnasium.make("maori_env:Maori").spec.id == "Maori-v0"
