"""Whole games, written out by a separate implementation of the rules."""

import gzip
import json

import pytest
from support import DATA

import agents
from experiments.games import BUILT_IN
from tilecore import CHANCE


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_step_agrees(name):
    greedy = agents.make("greedy", seed=0)
    with gzip.open(DATA / f"{name}.jsonl.gz") as lines:
        cases = [json.loads(line) for line in lines]
    assert len(cases) > 70
    for line, case in enumerate(cases, 1):
        components = DATA / case["components"] if "small" in case["components"] else None
        game = BUILT_IN[name](components=components, **case["rules"])
        state = game.new()
        for index, step in enumerate(case["steps"]):
            where = f"line {line}, move {index}"
            assert (state.player, state.scores()) == (step["player"], step["scores"]), where
            if state.player == CHANCE:
                assert state.odds() == step["odds"], where
            else:
                assert sorted(state.legal_moves()) == sorted(step["legal"]), where
                best = [game.action_name(action) for action, rating in greedy.analyse(state).items() if rating.weight]
                assert sorted(best) == sorted(step["greedy"]), where
                assert game.action_name(greedy.act(state)) in best, where
            state.play(step["move"])
        assert (state.is_over, state.scores(), state.winners()) == (True, case["scores"], case["winners"])
