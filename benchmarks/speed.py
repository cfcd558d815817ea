"""`python -m benchmarks speed`: ours beside the peers, on the same work."""

from importlib import metadata
from statistics import harmonic_mean
from typing import Any

import numpy as np

import agents
from benchmarks import costs, duel, workloads
from benchmarks.connect_four import ConnectFour
from benchmarks.measuring import Workload, interleave, one_core, show, spread
from experiments.games import BUILT_IN
from tilecore import Adapters
from tilecore.checks import optional_import
from tilecore.parallel import available_cores

_LIBRARIES = ("numba", "open_spiel", "pgx", "mctx", "jax", "pettingzoo", "gymnasium")
_SPIEL_ROLLOUTS, _CARTPOLE = "OpenSpiel connect four, rollout moves", "CartPole, steps"

Pairs = dict[str, tuple[Workload, str]]
"""Each of our workloads by name, with the name of the one it is compared with."""


def _peers() -> dict[str, Workload]:
    connect_four = optional_import("pettingzoo.classic.connect_four.connect_four", "bench")
    return {
        _SPIEL_ROLLOUTS: workloads.spiel_rollout_moves(),
        "OpenSpiel MCTSBot, simulations": workloads.spiel_simulations(),
        "Pgx connect four, batch of 1,024": workloads.pgx_steps(1024),
        "mctx on Pgx, simulations": workloads.mctx_simulations(),
        "PettingZoo connect four, moves": workloads.aec_steps(connect_four.env()),
        _CARTPOLE: workloads.single_steps("CartPole-v1"),
    }


def _ours(peers: list[str]) -> Pairs:
    _, mcts_bot, pgx, mctx, pettingzoo, _ = peers
    four = ConnectFour()
    pairs = {
        "connect four, rollout moves": (workloads.rollout_moves(four), _SPIEL_ROLLOUTS),
        "connect four, UCT simulations": (workloads.uct_simulations(four), mcts_bot),
        "connect four, batch of 1,024": (workloads.batch_steps(four, 1024, None), pgx),
        "connect four, Gumbel simulations": (workloads.gumbel_simulations(four), mctx),
        "connect four, PettingZoo moves": (workloads.aec_steps(Adapters(ConnectFour).pettingzoo_env()), pettingzoo),
    }
    for name, game in BUILT_IN.items():
        pairs[f"{name}, rollout moves"] = workloads.rollout_moves(game()), _SPIEL_ROLLOUTS
        pairs[f"{name}, one environment"] = workloads.single_steps(costs.env_id(game), opponent="random"), _CARTPOLE
        pairs[f"{name}, batch of 256"] = workloads.batch_steps(game(), 256, "random"), _CARTPOLE
        pairs[f"{name}, afterstates"] = workloads.afterstates(game()), _CARTPOLE
        champion = agents.make("champion:sims=0", seed=0)
        pairs[f"{name}, 256 against champion:sims=0"] = workloads.batch_steps(game(), 256, champion), _CARTPOLE
    return pairs


def _compare(
    pairs: Pairs, peers: dict[str, Workload], rounds: int, seconds: float, turns: int = 1
) -> list[dict[str, Any]]:
    """In each round, every workload has `turns` turns of at least `seconds`."""
    timed = interleave({**peers, **{name: workload for name, (workload, _) in pairs.items()}}, rounds * turns, seconds)
    rates = {
        name: [harmonic_mean(samples[start : start + turns]) for start in range(0, len(samples), turns)]
        for name, samples in timed.items()
    }
    return [
        {
            "ours": name,
            "against": peer,
            "rate": spread(rates[name]),
            "peer_rate": spread(rates[peer]),
            "ratio": spread(np.divide(rates[name], rates[peer]).tolist()),
        }
        for name, (_, peer) in pairs.items()
    ]


def _two_cores(rounds: int) -> list[dict[str, Any]]:
    peers, pairs = {}, {}
    for name, game in BUILT_IN.items():
        peers[f"{name}, one thread"] = workloads.batch_steps(game(), 4096, "greedy")
        pairs[f"{name}, 4,096 against greedy, two threads"] = (
            workloads.batch_steps(game(), 4096, "greedy", 2),
            f"{name}, one thread",
        )
    # Both batches play the same games, so taking turns step by step compares the very same work.
    return _compare(pairs, peers, rounds, seconds=0, turns=40)


def compare(rounds: int, seconds: float) -> dict[str, Any]:
    scaling = _two_cores(rounds) if available_cores() > 1 else []
    with one_core() as pinned:
        peers = _peers()
        rows = _compare(_ours(list(peers)), peers, rounds, seconds) + scaling
    ratio = "{median:.2f}× ({low:.2f} to {high:.2f})"
    show(
        f"A second, as medians of {rounds} rounds, with the ratio's range"
        + ("" if pinned else " (not pinned to a core)"),
        ("ours", "rate", "against", "rate", "ratio"),
        [
            (
                row["ours"],
                f"{row['rate']['median']:,.0f}",
                row["against"],
                f"{row['peer_rate']['median']:,.0f}",
                ratio.format(**row["ratio"]),
            )
            for row in rows
        ],
    )
    return {"pinned": pinned, "versions": {name: metadata.version(name) for name in _LIBRARIES}, "comparisons": rows}


def run(rounds: int, seconds: float, games: int) -> dict[str, Any]:
    results = compare(rounds, seconds)
    with one_core():
        return {**results, "against_openspiel": duel.run(games), **costs.run(seconds)}
