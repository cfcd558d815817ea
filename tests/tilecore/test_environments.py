"""The Gymnasium and Stable-Baselines3 adapters, on every built-in game."""

import copy
import hashlib
import itertools
import json
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from support import DATA, ENV_IDS, decisions

from experiments.games import BUILT_IN
from tilecore import IllegalMove
from tilecore.compiled import compiled

KINDS = ("flat", "planes", "actions")


@pytest.fixture(params=BUILT_IN)
def name(request):
    return request.param


def make(name, **keywords):
    return gymnasium.make(ENV_IDS[name], **keywords)


def pick(mask, step):
    legal = np.flatnonzero(mask)
    return legal[step * 7 % len(legal)]


def episode(env, seed=None):
    """Each step's observation, reward, flag and info."""
    seen, info = env.reset(seed=seed)
    steps = [(seen, 0.0, False, info)]
    while not steps[-1][2]:
        seen, reward, terminated, truncated, info = env.step(pick(info["action_mask"], len(steps)))
        assert (type(reward), type(terminated), truncated) == (float, bool, False)
        steps.append((seen, reward, terminated, info))
    return steps


def same(first, second):
    if isinstance(first, dict):
        return first.keys() == second.keys() and all(same(first[key], second[key]) for key in first)
    return np.array_equal(first, second)


class FirstMove:
    def __init__(self):
        self.seeds = []

    def reset(self, seed):
        self.seeds.append(seed)

    def act(self, state):
        assert state.game.replay(state.moves).legal_moves() == state.legal_moves()
        move = state.legal_moves()[0]
        state.play(move)  # It is a copy, so this must do no harm.
        return move


@pytest.mark.parametrize("kind", KINDS)
def test_gymnasiums_check_passes_with_no_warning(name, kind):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(make(name, observation=kind).unwrapped, skip_render_check=True)


@pytest.mark.parametrize("kind", KINDS)
def test_masks_and_observations_belong_to_the_state_and_are_the_callers_to_keep(name, kind):
    env = make(name, observation=kind, seat=1, players=3)
    steps = episode(env, seed=0)
    state = env.unwrapped.game.new()
    turns = []
    for move in env.unwrapped.state.moves:
        turns += [state.copy()] * (state.player == 1)
        state.play(move)
    for (seen, _, _, info), turn in zip(steps, [*turns, state], strict=True):
        assert same(seen, turn.observation(1, kind))
        assert env.observation_space.contains(seen)
        assert info["action_mask"].dtype == np.int8
        assert np.flatnonzero(info["action_mask"]).tolist() == (turn.legal_actions().tolist() or [0])
    assert env.unwrapped.action_masks().dtype == bool
    box = gymnasium.spaces.flatten_space(env.observation_space)
    assert box.is_bounded() and (box.low < box.high).all() and box.dtype == np.float32


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("reward", ["win", "margin", "shaped"])
def test_rewards_agree_with_the_result_for_every_seat(name, players, reward):
    for opponent in ("random", None):
        env = make(name, players=players, reward=reward, opponent=opponent)
        for seed in range(8):
            steps = episode(env, seed)
            state, last = env.unwrapped.state, steps[-1][3]
            scores, winners = state.scores(), state.winners()
            assert (last["scores"], last["winners"], last["illegal"]) == (scores, winners, False)
            due = [score - max(scores[:seat] + scores[seat + 1 :]) for seat, score in enumerate(scores)]
            if reward == "win":
                due = [(players * (seat in winners) / len(winners) - 1) / (players - 1) for seat in range(players)]
            if opponent:
                assert sum(step[1] for step in steps) == pytest.approx(due[last["seat"]])
            else:
                assert sum(step[3]["rewards"] for step in steps) == pytest.approx(due)
                for before, after in itertools.pairwise(steps):
                    assert after[1] == after[3]["rewards"][before[3]["player"]]
            assert any(step[1] for step in steps[:-1]) == (reward == "shaped")


@pytest.mark.parametrize("reward", ["win", "margin", "shaped"])
def test_an_illegal_action_forfeits_for_less_than_play_could_give(name, reward):
    env = make(name, reward=reward, opponent="random")
    _, info = env.reset(seed=0)
    total = 0
    for step in range(9):
        _, paid, terminated, _, info = env.step(
            pick(info["action_mask"], step) if step < 8 else info["action_mask"].argmin()
        )
        total += paid
    assert terminated and info["illegal"] and info["winners"] == [1 - info["seat"]]
    assert total == pytest.approx(-1 if reward == "win" else -compiled(env.unwrapped.game).setup.max_margin)


def test_bad_actions_raise_and_change_nothing(name):
    env = make(name, on_illegal="raise")
    _, info = env.reset(seed=0)
    moves = env.unwrapped.state.moves
    with pytest.raises(IllegalMove):
        env.step(info["action_mask"].argmin())
    for action in (-1, env.action_space.n, 10**30, 1.0, "1", None, True, np.array([0, 1])):
        with pytest.raises(ValueError, match="integer"):
            env.step(action)
    assert env.unwrapped.state.moves == moves
    env.step(np.array(info["action_mask"].argmax()))
    assert len(env.unwrapped.state.moves) > len(moves)


def test_a_seed_fixes_the_game_and_reset_goes_on_with_its_stream(name):
    def games(seed):
        env, played = make(name, opponent="random"), []
        for each in (seed, None, None, None, None, None):
            seat = episode(env, each)[-1][3]["seat"]
            played.append((seat, tuple(env.unwrapped.state.moves)))
        return played

    assert games(3) == games(3)
    assert len({*games(3), *games(4)}) == 12
    assert {seat for seat, _ in games(3) + games(4)} == {0, 1}


def test_a_deal_draws_the_same_whatever_is_played(name):
    draws = []
    for opponent in ("random", "greedy"):
        env = make(name, opponent=opponent)
        episode(env, seed=5)
        draws.append([move for move in env.unwrapped.state.moves if move.startswith("draw")][:18])
    assert draws[0] == draws[1]


@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_as_the_original_does(name, twin_of):
    env = make(name, opponent=["random", FirstMove()], players=3, reward="shaped")
    _, info = env.reset(seed=0)
    for step in range(5):
        *_, info = env.step(pick(info["action_mask"], step))
    twin = twin_of(env)
    action = pick(info["action_mask"], 0)
    assert all(map(same, twin.step(action), env.step(action)))
    assert all(all(map(same, *pair)) for pair in zip(episode(twin), episode(env), strict=True))


def test_reset_can_start_from_a_state(name):
    env = make(name)
    start = decisions(env.unwrapped.game, 0)[9]
    moves = start.moves
    seen, info = env.reset(options={"state": start})
    assert same(seen, start.observation(start.player))
    env.step(info["action_mask"].argmax())
    assert env.unwrapped.state.moves[: len(moves)] == moves == start.moves
    with pytest.raises(ValueError, match="must be a state of"):
        env.reset(options={"state": BUILT_IN[name](players=3).new()})


def test_an_agent_is_reset_once_a_game_with_a_seed_that_repeats(name):
    bots = FirstMove(), FirstMove()
    for bot in bots:
        env = make(name, opponent=bot, players=3)
        episode(env, 0), episode(env)
    assert bots[0].seeds == bots[1].seeds
    assert len(set(bots[0].seeds)) == len(bots[0].seeds) == 2


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize(
    ("opponent", "kind"), [("greedy", "flat"), ("random", "actions"), (None, "planes"), (FirstMove(), "flat")]
)
def test_a_batch_plays_what_single_environments_do(name, mode, opponent, kind):
    keywords = {"opponent": opponent, "observation": kind, "reward": "shaped"}
    batch = gymnasium.make_vec(ENV_IDS[name], 3, autoreset_mode=mode, threads=2, **keywords)
    singles = gymnasium.vector.SyncVectorEnv([lambda: make(name, **keywords)] * 3, autoreset_mode=mode)
    assert batch.metadata["autoreset_mode"] is mode
    assert batch.observation_space == singles.observation_space
    ours, theirs, ended = batch.reset(seed=10), singles.reset(seed=10), 0
    for step in range(200 if opponent is None else 90):
        assert all(map(same, ours[:-1], theirs[:-1]))
        assert same(ours[-1]["action_mask"], theirs[-1]["action_mask"])
        assert same(batch.action_masks(), ours[-1]["action_mask"])
        for index in np.flatnonzero(ours[2]) if step else ():
            ended += 1
            got, expected = (info.get("final_info", info) for info in (ours[-1], theirs[-1]))
            assert got["_scores"][index] and got["scores"][index].tolist() == list(expected["scores"][index])
            assert np.flatnonzero(got["winners"][index]).tolist() == list(expected["winners"][index])
            if mode is AutoresetMode.SAME_STEP:
                assert same(ours[-1]["final_obs"][index], theirs[-1]["final_obs"][index])
        actions = np.array([pick(mask, step) for mask in ours[-1]["action_mask"]])
        ours, theirs = batch.step(actions), singles.step(actions)
    assert ended


def test_a_batch_refuses_bad_actions_before_any_game_moves(name):
    batch = gymnasium.make_vec(ENV_IDS[name], 4, on_illegal="raise")
    with pytest.raises(RuntimeError, match="reset"):
        batch.step(np.zeros(4, int))
    masks = batch.reset(seed=0)[1]["action_mask"]
    good = masks.argmax(axis=1)
    for actions in ([*good[:3], masks[3].argmin()], [*good[:3], 9999], good[:3], good.astype(float)):
        with pytest.raises(ValueError, match=r"cannot play|integer"):
            batch.step(actions)
    fresh = gymnasium.make_vec(ENV_IDS[name], 4)
    fresh.reset(seed=0)
    assert same(batch.step(good)[0], fresh.step(good)[0])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"num_envs": 10**9}, "65,536"),
        (
            {
                "num_envs": 65_536,
                "players": 5,
                "observation": "actions",
                "variant": "advanced",
                "discard": "board",
                "opponent": FirstMove(),
            },
            "4 GB",
        ),
        ({"opponent": "mcts"}, "agents.make"),
        ({"opponent": ["greedy"] * 2}, "1 other seats"),
        ({"seat": 2}, "seat"),
        ({"reward": "score"}, "win, margin, shaped"),
        ({"rewards": "win"}, "did you mean 'reward'"),
        ({"observation": "image"}, "flat, planes, actions, relative"),
        ({"threads": 0}, "threads"),
        ({"autoreset_mode": AutoresetMode.DISABLED}, "NEXT_STEP or SAME_STEP"),
    ],
)
def test_bad_keywords_are_named(keywords, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make_vec(ENV_IDS["maori"], **keywords)


def digest_of_play(name, kind, reward):
    digest = hashlib.sha256()
    for players in (2, 4):
        env = make(name, observation=kind, reward=reward, players=players)
        for seen, paid, _, info in episode(env, seed=1):
            digest.update(
                (gymnasium.spaces.flatten(env.observation_space, seen) * 10_000).round().astype(int).tobytes()
            )
            digest.update(f"{paid:.3f} {info['action_mask'].tolist()}".encode())
    return digest.hexdigest()[:16]


@pytest.mark.parametrize(("kind", "reward"), [("flat", "win"), ("planes", "margin"), ("actions", "shaped")])
def test_version_0_never_changes(name, kind, reward):
    """If this fails, the change needs a new version of the environment, beside the old one."""
    assert digest_of_play(name, kind, reward) == json.loads((DATA / "golden-v0.json").read_text())[name][kind]
