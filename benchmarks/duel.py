"""Our plain UCT against OpenSpiel's `MCTSBot` at connect four: are the simulations worth as much?"""

import time
from typing import Any

import numpy as np

import agents
from benchmarks.connect_four import ConnectFour
from benchmarks.measuring import show
from benchmarks.workloads import spiel_bot, spiel_start
from experiments.training.evaluation import share_of_deals

_SIMULATIONS = 1000


def _match(budget: str, games: int) -> dict[str, Any]:
    """OpenSpiel's bot has 1,000 simulations and its solver. Each seed is played from both seats."""
    shares, seconds = [], {"ours": [], "theirs": []}  # type: ignore[var-annotated]
    for number in range(games):
        seed, seat = divmod(number, 2)
        ours, theirs = (
            agents.make(f"mcts:{budget},rollout=random", seed),
            spiel_bot(_SIMULATIONS, seed=seed, solve=True),
        )
        state, mirror = ConnectFour().new(), spiel_start()
        ours.check(state.game)
        while not state.is_over:
            began, is_ours = time.perf_counter(), state.player == seat
            action = ours.act(state) if is_ours else theirs.step(mirror)
            seconds["ours" if is_ours else "theirs"].append(time.perf_counter() - began)
            state.play(action)
            mirror.apply_action(action)
        shares.append((mirror.returns()[seat] + 1) / 2)
    share, low, high = share_of_deals(np.reshape(shares, (-1, 2)).mean(axis=1))
    milliseconds = {f"{who}_ms": 1000 * float(np.mean(times)) for who, times in seconds.items()}
    return {"budget": budget, "games": games, "share": share, "low": low, "high": high, **milliseconds}


def run(games: int) -> list[dict[str, Any]]:
    games += games % 2
    even = _match(f"sims={_SIMULATIONS}", games)
    matches = [even, _match(f"ms={even['theirs_ms']:.2f}", games)]
    cells = ("{budget}", "{games}", "{share:.1%} ({low:.1%} to {high:.1%})", "{ours_ms:.2f}", "{theirs_ms:.2f}")
    show(
        "Plain UCT against OpenSpiel's at 1,000 simulations. A draw is half a win",
        ("our budget", "games", "our wins", "our ms a move", "their ms a move"),
        [[cell.format(**match) for cell in cells] for match in matches],
    )
    return matches
