"""`Positions` agrees with `State`, for every game and option, and refuses what it cannot do."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from support import GAMES, decisions, every_variant, random_states

import agents
from benchmarks.connect_four import ConnectFour
from maori_env import Maori
from piecemaker_env import PieceMaker
from tilecore import CHANCE, IllegalMove, Positions
from tilecore.compiled import compiled
from tilecore.observations import KINDS
from tilecore.parallel import using_threads


@pytest.fixture(scope="module", params=GAMES, ids=lambda game: game.__name__)
def samples(request):
    """For each variant, some positions of a random game, with the first and the last."""
    games = [
        [state.copy() for state in random_states(game, seed)] for seed, game in enumerate(every_variant(request.param))
    ]
    return [[states[0], *states[seed % 7 :: max(1, len(states) // 7)], states[-1]] for seed, states in enumerate(games)]


def same(first, second):
    return first.position.tobytes() == second.position.tobytes()


def after(state, *actions):
    state = state.copy()
    for action in actions:
        state.play(action)
    return state


def test_it_answers_as_its_states_do(samples):
    for states in samples:
        positions, players = Positions.of(states), states[0].game.players
        assert positions.player.tolist() == [state.player for state in states]
        assert positions.is_over.tolist() == [state.is_over for state in states]
        assert positions.action_mask().tolist() == [state.action_mask().tolist() for state in states]
        assert positions.scores().tolist() == [state.scores() for state in states]
        assert [np.flatnonzero(row).tolist() for row in positions.winners()] == [state.winners() for state in states]
        rewards, shares = positions.rewards(), positions.winners()[-1] / len(states[-1].winners())
        assert not rewards[~positions.is_over].any() and rewards[-1] == pytest.approx(
            (players * shares - 1) / (players - 1)
        )


@pytest.mark.parametrize("kind", KINDS)
def test_it_observes_as_its_states_do(samples, kind):
    for states in samples:
        positions, seats = Positions.of(states), np.arange(len(states)) % states[0].game.players
        for given, meant in ((None, np.maximum(positions.player, 0)), (1, [1] * len(states)), (seats, seats)):
            seen = positions.observation(kind, given)
            for row in (1, len(states) // 2):
                one = states[row].observation(meant[row], kind)
                pairs = [(seen[key], one[key]) for key in one] if isinstance(one, dict) else [(seen, one)]
                assert all(np.array_equal(batch[row], single) for batch, single in pairs)


def test_it_plays_and_lists_successors_as_its_states_do(samples):
    for states in samples:
        positions = Positions.of(states)
        children, parents, actions = positions.successors()
        expected = [(row, action) for row, state in enumerate(states) for action in state.legal_actions()]
        assert list(zip(parents, actions, strict=True)) == expected
        assert all(same(children[row], after(states[parents[row]], actions[row])) for row in range(0, len(children), 5))

        ends, parents, pairs = positions.successors(whole=True)
        listed = list(zip(parents.tolist(), *pairs.T.tolist(), strict=True))
        assert listed == sorted(set(listed)) and sorted({move[:2] for move in listed}) == expected
        for row in range(0, len(ends), 23):
            parent, first, second = listed[row]
            assert same(ends[row], after(states[parent], first, *[second] * (second >= 0)))
            ways = [move[2] for move in listed if move[:2] == (parent, first)]
            assert ways in ([-1], after(states[parent], first).legal_actions().tolist())

        chosen = positions.action_mask().argmax(axis=1)
        positions.play(chosen)
        for row, state in enumerate(states):
            assert same(positions[row], after(state, chosen[row]) if state.player >= 0 else state)


def test_an_opening_is_completed_and_another_move_is_not():
    game = Maori()
    _, _, pairs = Positions.of([decisions(game, 0)[1]]).successors(whole=True)
    assert all(("take" in game.action_name(first)) == (second >= 0) for first, second in pairs)


def test_chance_plays_by_its_odds_and_repeats_on_any_number_of_threads():
    game = Maori()
    dealt = [game.positions(6000), game.positions(6000)]
    for positions, threads in zip(dealt, (1, 3), strict=True):
        with using_threads(threads):
            positions.deal(np.random.default_rng(0))
    assert (dealt[0].observation() == dealt[1].observation()).all() and (dealt[0].player == 1).all()
    firsts = [state.position["market"][0, 0] for state in dealt[0]]
    assert firsts.count(45) / len(firsts) == pytest.approx(5 / 95, abs=0.01)


def test_indexing_copies_and_assignment_writes():
    positions, other = ConnectFour().positions(5), ConnectFour().replay([3])
    positions[[1, -1]] = other
    for part in (
        positions[::2],
        positions[positions.player == 0],
        copy.copy(positions),
        pickle.loads(pickle.dumps(positions)),
    ):
        part.play(np.zeros(len(part), int))
    positions[0].play(0)
    assert positions.player.tolist() == [0, 1, 0, 0, 1] and positions[1].moves == []
    positions[::-1] = positions
    positions[np.int64(2)] = positions[:1]
    assert [state.player for state in positions] == [1, 0, 1, 1, 0]
    empty = positions[[]]
    empty.play([])
    assert empty.observation().shape == (0, 84) and len(empty.successors()[0]) == 0


@pytest.mark.parametrize(
    ("deed", "message"),
    [
        (lambda three: three.play([0, 0, 7]), "row 2: cannot play 7"),
        (lambda three: three.play([0, -1, 0]), "row 1"),
        (lambda three: three.play([0, 2**32, 0]), "row 1"),
        (lambda three: three.play([0, 0]), "3 integers"),
        (lambda three: three.play(np.zeros(3)), "3 integers"),
        (lambda three: three.observation(seat=2), "seat"),
        (lambda three: three.observation(seat=[0, -1, 0]), "seat"),
        (lambda three: three.observation("image"), "relative"),
        (lambda three: three.deal(0), "generator"),
        (lambda three: three[3], "no row 3"),
        (lambda three: three[[0, -4]], "no row -4"),
        (lambda three: three[[True, False]], "3 bools"),
        (lambda three: three[0.5], "rows are chosen"),
        (lambda three: three[0, 1], "rows are chosen"),
        (lambda three: three.__setitem__(slice(None), three[:2]), "2 positions in 3 rows"),
        (lambda three: three.__setitem__(0, Maori().new()), "cannot be mixed"),
        (lambda three: Positions.of([three[0], Maori().new()]), "cannot be mixed"),
        (lambda three: Positions.of([]), "one or more"),
        (lambda three: three.game.positions(10**12), "limit is 4 GB"),
        (lambda three: Maori().positions(200_000).observation("actions"), "limit is 4 GB"),
        (lambda three: Positions.of([decisions(Maori(), 0)[1]] * 20_000).successors(whole=True), "limit is 4 GB"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(deed, message):
    three = ConnectFour().positions(3)
    with pytest.raises((ValueError, IndexError), match=message):
        deed(three)
    assert not three.observation().any()


def test_an_illegal_action_says_why():
    with pytest.raises(IllegalMove, match="row 0: .*must now choose the ship's berth"):
        Positions.of(decisions(Maori(), 0)[:1]).play([0])


def test_the_planes_of_the_relative_observation_match_the_place_actions(samples):
    for states in samples:
        game, positions = states[0].game, Positions.of(states)
        if not compiled(game).supplies("observe_relative"):
            assert (positions.observation("relative") == positions.observation()).all() and not game.action_planes
            continue
        named = {
            action
            for action in range(game.num_actions)
            if game.action_name(action).split()[0] in ("place", "remove", "boat")
        }
        assert set(game.action_planes) == named and len(set(game.action_planes.values())) == len(named)
        boards, masks = positions.observation("relative_planes")["board"], positions.action_mask()
        for action, (plane, row, column) in game.action_planes.items():
            verb, cell, *_ = game.action_name(action).split()
            assert cell == f"{'abcdefg'[column]}{row + 1}"
            assert verb != "place" or ((boards[:, plane, row, column] > 0) == masks[:, action]).all()


def test_maoris_market_is_listed_as_the_ship_meets_it():
    game = Maori()
    for state in decisions(game, 1)[1:40]:
        market = state.observation(state.player, "relative_planes")["market"]
        for move in state.legal_moves():
            if "take" in move:
                _, steps, _, depth = move.split()
                in_hand = after(state, move).observation(state.player, "relative_planes")["tiles"][:12]
                assert in_hand[0] == 1 and (market[int(steps) - 1, int(depth), :12] == in_hand).all()


@pytest.mark.parametrize("spec", ["random", "greedy", "ppo", "mcts:sims=6", "champion:sims=0", "champion:sims=4"])
def test_a_bot_plays_a_batch_alike_on_any_number_of_threads(spec):
    game = PieceMaker()
    positions = Positions.of([state.copy() for state in random_states(game, 0)])
    with using_threads(1):
        actions = agents.make(spec, seed=1).act_batch(positions)
    with using_threads(3):
        assert (agents.make(spec, seed=1).act_batch(positions) == actions).all()
    moving = positions.player >= 0
    assert positions.action_mask()[moving, actions[moving]].all() and not actions[~moving].any()
    if spec == "champion:sims=0":  # It goes by a move's chance of winning too, and not by its value alone.
        assert actions[moving].tolist() == [agents.make(spec).act(positions[row]) for row in np.flatnonzero(moving)]
    if spec in ("ppo", "greedy"):
        for row in np.flatnonzero(moving):
            values = {action: rating.value for action, rating in agents.make(spec).analyse(positions[row]).items()}
            assert values[actions[row]] == pytest.approx(max(values.values()), abs=1e-4)


def test_a_batch_against_a_searching_bot_plays_what_single_environments_do():
    keywords = {"id": "piecemaker_env:PieceMaker-v1", "opponent": agents.make("champion:sims=4"), "num_envs": 3}
    ours, theirs = gymnasium.make_vec(**keywords, threads=2), gymnasium.make_vec(**keywords, vectorization_mode="sync")
    (seen, info), _ = ours.reset(seed=4), theirs.reset(seed=4)
    for _ in range(45):
        assert (ours.unwrapped.positions.observation("relative", info["seat"]) == seen).all()
        actions = info["action_mask"].argmax(axis=1)
        (seen, *_, info), (expected, *_, their_info) = ours.step(actions), theirs.step(actions)
        assert (seen == expected).all() and info.keys() == their_info.keys()
        assert all(np.array_equal(info[key], their_info[key]) for key in info)


class LastMove:
    def act(self, state):
        assert state.game.replay(state.moves).legal_moves() == state.legal_moves()
        return state.legal_moves()[-1]


def test_any_bot_plays_rollouts():
    state, bot = PieceMaker().new(), agents.make("ppo")
    scores = state.rollouts(40, bot, seed=0, threads=1)
    assert (scores == state.rollouts(40, bot, seed=0, threads=2)).all() and state.player == CHANCE
    assert scores.mean() > state.rollouts(40, "greedy", seed=0).mean() + 3
    assert (state.rollouts(9, agents.make("greedy"), seed=1) == state.rollouts(9, "greedy", seed=1)).all()
    assert len(np.unique(state.rollouts(3, LastMove(), seed=0), axis=0)) > 1


def test_copy_false_reuses_the_arrays_and_changes_no_value():
    kept, reused = (gymnasium.make_vec("maori_env:Maori-v0", 4, copy=copies) for copies in (True, False))
    (first, info), (shared, _) = kept.reset(seed=0), reused.reset(seed=0)
    for _ in range(60):
        (seen, *_, new_info), (again, *_) = (
            kept.step(info["action_mask"].argmax(1)),
            reused.step(info["action_mask"].argmax(1)),
        )
        assert again is shared and seen is not first and (seen == again).all()
        info = new_info
