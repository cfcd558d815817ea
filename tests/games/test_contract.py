"""What must hold for any game, on seeded random games under every option."""

import copy
import pickle

import numpy as np
import pytest
from support import GAMES, decisions, every_variant, random_states

from tilecore import CHANCE, IllegalMove, check_game
from tilecore.compiled import compiled
from tilecore.observations import KINDS, Observer


@pytest.fixture(scope="module", params=GAMES, ids=lambda game: game.__name__)
def variants(request):
    games = list(every_variant(request.param))
    assert request.param() in games
    return games


def snapshot(state):
    flat = [state.observation(seat).tolist() for seat in range(state.game.players)]
    return state.player, state.moves, state.legal_moves(), state.odds(), state.scores(), flat, str(state)


def sampled_states(variants, every):
    for seed, game in enumerate(variants):
        for number, state in enumerate(random_states(game, seed), seed):
            if number % every == 0 or state.is_over or len(variants) == 1:
                yield state


@pytest.mark.slow
def test_check_game_passes(variants):
    for seed, game in enumerate(np.random.default_rng(0).permutation(variants)[:8]):
        check_game(game, games=2, seed=seed)  # The second game is greedy's.


def test_the_mask_equals_the_legal_moves(variants):
    for state in sampled_states(variants, 3):
        actions = state.legal_actions().tolist()
        assert np.flatnonzero(state.action_mask()).tolist() == actions
        if state.player >= 0:
            assert actions
            assert [state.game.action_name(action) for action in actions] == state.legal_moves()
        else:
            assert not actions
            assert state.legal_moves() == list(state.odds())
            assert bool(state.odds()) == (state.player == CHANCE)


def test_an_illegal_move_changes_nothing(variants):
    rng = np.random.default_rng(0)
    for state in sampled_states(variants, 60):
        game, before = state.game, snapshot(state)
        illegal = rng.permutation(np.flatnonzero(~state.action_mask()))[:8].tolist()
        outcomes = [name for pile in compiled(game).setup.outcome_names for name in pile if name not in state.odds()][
            :2
        ]
        for move in [
            *illegal,
            *map(game.action_name, illegal),
            *outcomes,
            -1,
            game.num_actions,
            1.0,
            True,
            None,
            "",
            "?",
        ]:
            with pytest.raises(IllegalMove, match=r"cannot play .*: \w"):
                state.play(move)
        assert snapshot(state) == before


def test_copies_are_independent(variants):
    for seed, game in list(enumerate(variants))[::7]:
        state = decisions(game, seed)[3]
        before = snapshot(state)
        for twin in (state.copy(), copy.copy(state), copy.deepcopy(state), pickle.loads(pickle.dumps(state))):
            assert twin.game == game
            assert snapshot(twin) == before
            twin.play(twin.legal_moves()[0])
            assert snapshot(state) == before != snapshot(twin)


def test_moves_and_text_convert_both_ways(variants):
    for game in variants:
        names = [game.action_name(action) for action in range(game.num_actions)]
        assert [game.parse_action(f" {name.upper()} ") for name in names] == list(range(game.num_actions))


def test_a_replay_gives_the_same_state(variants):
    for state in sampled_states(variants, 400):
        assert snapshot(state.game.replay(state.moves)) == snapshot(state)


def test_a_replay_names_the_first_bad_move(variants):
    moves = decisions(variants[0], 0)[4].moves
    with pytest.raises(IllegalMove, match=f"move {len(moves)} .*'jump'"):
        variants[0].replay([*moves, "jump", "skip"])


@pytest.mark.parametrize("kind", KINDS)
def test_observations_stay_within_their_space(variants, kind):
    spaces = {game: Observer(game, kind).space() for game in variants}
    for state in sampled_states(variants, 11):
        for seat in {0, max(0, state.player)}:
            assert spaces[state.game].contains(state.observation(seat, kind))


def test_different_choices_are_seen_differently(variants):
    for state in sampled_states(variants, 40):
        seen = {}
        for move in state.legal_moves()[:12] if state.player >= 0 else ():
            after = state.copy()
            after.play(move)
            facts = (after.player, after.legal_moves(), after.scores())
            assert seen.setdefault(after.observation(0).tobytes(), facts) == facts


def test_games_end_within_their_stated_bounds(variants):
    for state in sampled_states(variants, 10**6):
        assert len(state.moves) <= compiled(state.game).setup.max_moves
        assert max(state.scores()) - min(state.scores()) <= compiled(state.game).setup.max_margin
        assert {state.scores()[seat] for seat in state.winners()} == {max(state.scores())}


def test_rollouts_repeat_on_any_number_of_threads_and_leave_the_state(variants):
    for game in (variants[0], variants[-1]):
        state = decisions(game, 0)[2]
        before = snapshot(state)
        for policy in ("random", "greedy") if compiled(game).supplies("worths") else ("random",):
            scores = state.rollouts(100, policy, seed=1, threads=1)
            assert scores.shape == (100, game.players)
            assert len(np.unique(scores, axis=0)) > 1
            assert (scores == state.rollouts(100, policy, seed=1, threads=3)).all()
            assert (scores != state.rollouts(100, policy, seed=2)).any()
        assert snapshot(state) == before


def test_rollouts_agree_with_games_played_move_by_move(variants):
    game = variants[0]
    slow = np.array([list(random_states(game, seed))[-1].scores()[0] for seed in range(120)])
    fast = game.new().rollouts(5000, seed=0)[:, 0]
    assert abs(slow.mean() - fast.mean()) < 4 * fast.std() / np.sqrt(len(slow))
