"""What several test files share."""

import itertools
import os
import subprocess
import sys
import typing
from pathlib import Path

import numpy as np

from benchmarks.connect_four import ConnectFour
from experiments.games import BUILT_IN
from tilecore import CHANCE

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
GAMES = [*BUILT_IN.values(), ConnectFour]
"""Add a game here, and the contract suite tests it under every option."""
ENV_IDS = {"maori": "maori_env:Maori-v0", "piecemaker": "piecemaker_env:PieceMaker-v0"}


def every_variant(game_class):
    """The game under every combination of options that it accepts, with its standard and its small set."""
    choices = {name: typing.get_args(kind) for name, kind in game_class._option_types().items()}
    if "players" in choices:
        choices["players"] = range(2, 7)
    if "components" in choices:
        choices["components"] = (None, DATA / f"{game_class.name}-small.toml")
    for values in itertools.product(*choices.values()):
        options = dict(zip(choices, values, strict=True))
        try:
            yield game_class(**options)
        except ValueError as error:
            assert "players" in str(error)


def random_states(game, seed):
    """Each position of a random game. The one state is played on in place."""
    rng, state = np.random.default_rng(seed), game.new()
    yield state
    while not state.is_over:
        state.play(state.sample_chance(rng) if state.player == CHANCE else rng.choice(state.legal_actions()))
        yield state


def decisions(game, seed):
    return [state.copy() for state in random_states(game, seed) if state.player >= 0]


def environment(**variables):
    return {**os.environ, "PYTHONPATH": str(ROOT), **variables}


def run_python(*arguments, cwd=None, status=0, **variables):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, env=environment(**variables), capture_output=True, text=True, timeout=500)
    assert done.returncode == status, done.stdout + done.stderr
    return done
