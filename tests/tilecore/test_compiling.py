"""The compile cache, and kernels under Numba's bounds checks."""

import subprocess
import sys

import numpy as np
import pytest
from support import ROOT, environment, run_python

from benchmarks import connect_four
from tilecore import Game, kernel

GAME = """
import numpy as np
import bonus
from helper import points
from tilecore import OVER, Game, Setup, kernel

@kernel
def legal(rules, state, actions):
    actions[0] = 0
    return 1

@kernel
def play(rules, state, move):
    state.player = OVER

@kernel
def score(rules, state, seat):
    return points() + bonus.POINTS

@kernel
def observe(rules, state, seat, out):
    pass

class Tiny(Game):
    kernels = (legal, play, score, observe)

    def setup(self):
        start = np.zeros(1, [("player", np.int8)])
        return Setup(start=start, action_names=["end"], observation={"x": (1,)}, max_margin=1)

print(Tiny().new().scores()[0])
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "tiny.py").write_text(GAME)
    (tmp_path / "bonus.py").write_text("POINTS = 10")
    (tmp_path / "helper.py").write_text("from tilecore import kernel\n@kernel\ndef points():\n    return 1")
    return tmp_path


def start(folder):
    done = run_python("-B", "tiny.py", cwd=folder, NUMBA_CACHE_DIR=str(folder / "cache"))
    return int(done.stdout), done.stderr.count("Compiling")


@pytest.mark.slow
def test_the_cache_is_used_and_never_goes_stale(folder):
    assert start(folder) == (11, 1)
    assert start(folder) == (11, 0)
    (folder / "helper.py").write_text((folder / "helper.py").read_text().replace("return 1", "return 2"))
    assert start(folder) == (12, 1)
    (folder / "bonus.py").write_text("POINTS = 20")
    assert start(folder) == (22, 1)
    for path in (folder / "cache").rglob("*.kernel"):
        path.write_bytes(path.read_bytes()[:-100])
    assert start(folder) == (22, 1)


HELPERS = """
import collections, numba
from numba.extending import overload, overload_method
from tilecore import kernel

N = {n}
pair = collections.namedtuple("Pair", "a b" if N == 1 else "b a")(1, 2)
vectorized = numba.vectorize(lambda x: x * N)
jitted = numba.njit(lambda x: x * N)

def stub(x): ...

overload(stub)(lambda x: lambda x: x * N)
overload_method(numba.types.Integer, "scaled")(lambda x: lambda x: x * N)
"""
USES = """
from helper import jitted, pair, stub, vectorized
from tilecore import kernel
from tilecore.jit import Engine

uses = [lambda x: vectorized(x), lambda x: jitted(x), lambda x: stub(x), lambda x: x.scaled(), lambda x: pair.a]
print(*(Engine("helpers", ())[kernel(use)](1) for use in uses))
"""


def test_an_edit_to_any_kind_of_helper_is_compiled(tmp_path):
    (tmp_path / "uses.py").write_text(USES)
    for n in (1, 2):
        (tmp_path / "helper.py").write_text(HELPERS.format(n=n))
        done = run_python("-B", "uses.py", cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache"))
        assert done.stdout.split() == [str(n)] * 5


def test_it_runs_with_nowhere_to_write(folder):
    (folder / "cache").write_text("a file is in the way")
    assert start(folder) == (11, 1)


def test_two_processes_can_start_on_a_cold_cache(folder):
    variables = environment(NUMBA_CACHE_DIR=str(folder / "cache"))
    both = [
        subprocess.Popen([sys.executable, "tiny.py"], cwd=folder, env=variables, stdout=subprocess.PIPE) for _ in "ab"
    ]
    assert [int(process.communicate()[0]) for process in both] == [11, 11]
    assert start(folder) == (11, 0)


def not_a_kernel():
    return 1


@kernel
def misspells(state):
    return state.playr


@kernel
def allocates(state):
    return int(np.zeros(3)[0])


@kernel
def calls_python(state):
    return not_a_kernel()


@kernel
def makes_a_list(state):
    return len([state.player] * 3)


def connect_four_scored_by(helper, monkeypatch):
    monkeypatch.setitem(globals(), "HELPER", helper)

    @kernel
    def score(rules, state, seat):
        return HELPER(state)  # noqa: F821

    class Faulty(connect_four.ConnectFour):
        kernels = (*connect_four.ConnectFour.kernels, score)

    return Faulty()


@pytest.mark.parametrize(
    ("helper", "cause"),
    [
        (misspells, "no field 'playr'"),
        (allocates, "zeros.*cannot allocate"),
        (makes_a_list, "cannot allocate"),
        (calls_python, "'not_a_kernel'.*needs @kernel"),
    ],
)
def test_a_kernel_that_does_not_compile_is_named_in_one_line(helper, cause, monkeypatch):
    state = connect_four_scored_by(helper, monkeypatch).new()
    for _ in range(2):
        with pytest.raises(ValueError, match=rf"^cannot .* {helper.__name__} \(.*test_compiling.py, line .*{cause}.*$"):
            state.scores()


def test_games_with_the_same_records_keep_their_own_code():
    @kernel
    def score(rules, state, seat):
        return 7

    class Sevens(connect_four.ConnectFour):
        kernels = (connect_four.legal, connect_four.play, score, connect_four.observe)

    assert connect_four.ConnectFour().new().rollouts(5).max() <= 1
    assert Sevens().new().rollouts(5).min() == 7


def test_a_game_that_lacks_something_is_told_what():
    class Lacking(Game):
        kernels = (connect_four.legal, connect_four.play)
        setup = connect_four.ConnectFour.setup

    with pytest.raises(ValueError, match="lacks the kernels: score, observe"):
        Lacking()
    with pytest.raises(ValueError, match="needs a `worths` kernel"):
        connect_four.ConnectFour().new().rollouts(1, "greedy")


@pytest.mark.slow
def test_no_kernel_reads_or_writes_out_of_bounds():
    assert "in bounds" in run_python(ROOT / "tests" / "bounds.py", NUMBA_BOUNDSCHECK="1").stdout


def test_games_and_search_bots_do_without_torch_and_survive_a_fork():
    script = """
import os, sys, agents
from maori_env import Maori
state = Maori().replay([f"draw {kind}" for kind in range(16)])
for spec in ("mcts:sims=2", "champion:sims=2", "ppo"):
    agents.make(spec).act(state)
assert "torch" not in sys.modules
scores = state.rollouts(500, seed=0, threads=2)
if hasattr(os, "fork"):
    if os.fork() == 0:
        os._exit(int((state.rollouts(500, seed=0, threads=2) != scores).any()))
    assert os.wait()[1] == 0
print("done")
"""
    assert run_python("-c", script).stdout == "done\n"
