"""Runs the games' kernels under every option. `test_compiling` starts it with Numba's bounds checks on."""

import numpy as np
from support import GAMES, every_variant

from tilecore import kernel
from tilecore.compiled import compiled
from tilecore.jit.stack import clone, local_array, local_record
from tilecore.kernels.chance import deal, shuffle
from tilecore.kernels.encoding import write_actions_row
from tilecore.kernels.hooks import MAX_PILES, OVER, forecast, inputs, observe, play, score
from tilecore.kernels.policies import greedy_action, random_action
from tilecore.kernels.rng import RNG, seed_stream
from tilecore.kernels.sparse import SPARSE_INPUTS
from tilecore.state import run


@kernel
def play_and_look(rulebook, start, flat, width, described, input_count, seed):
    rules, state, rng, sparse = rulebook[0], clone(start[0]), local_record(RNG), local_record(SPARSE_INPUTS)
    streams = local_array(MAX_PILES, RNG)
    shuffle(streams, seed)
    seed_stream(rng, seed, MAX_PILES)
    total = 0.0
    while True:
        for seat in range(rules.players):
            observe(rules, state, seat, flat)
            write_actions_row(rules, state, seat, width, described)
            sparse.input_count, sparse.marks, sparse.parts = input_count, 0, 0
            inputs(rules, state, seat, sparse)
            total += score(rules, state, seat) + forecast(rules, state, seat)
            for mark in range(sparse.marks):
                assert sparse.inputs[mark] < input_count
        if state.player == OVER:
            return total
        if state.player < 0:
            play(rules, state, deal(rules, state, streams))
        else:
            play(rules, state, greedy_action(rules, state, rng) if seed else random_action(rules, state, rng))


for game_class in GAMES:
    for game in every_variant(game_class):
        width, actions = compiled(game).feature_count, game.num_actions
        flat, described = (
            np.zeros(compiled(game).observation_size, np.float32),
            np.zeros(width + actions * (width + 1), np.float32),
        )
        arguments = (flat, width, described, compiled(game).input_count)
        assert all(np.isfinite(run(play_and_look, game.new(), *arguments, seed)) for seed in (0, 1))
try:
    run(play_and_look, game.new(), flat[:-1], *arguments[1:], 0)
except IndexError:
    print("in bounds, and the check is on")
