"""The script that a `Process` runs. It imports this checkout's code or the release's, so it uses only what both have.

Each line of its input names a workload and its arguments. It does that work once, and answers with the amount.
"""

import contextlib
import functools
import json
import os
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path


def updates(cores: int, game_name: str, algo: str, trainer_name: str) -> Callable[[], float]:
    """A trainer with the default settings, as `train` runs it, without the measurements and checkpoints."""
    from experiments.games import make_game
    from experiments.training.loop import one_torch_thread
    from experiments.training.settings import Settings

    game, threads = make_game(game_name, {}), None if hasattr(os, "sched_setaffinity") else cores
    settings = Settings(game_name, algo=algo, threads=threads).completed(game)
    with one_torch_thread():
        trainer = pkgutil.resolve_name(trainer_name)(game, settings)
        trainer.compile()

    def update() -> float:
        before = trainer.steps
        with one_torch_thread():
            trainer.update(settings.learning_rate)
        trainer.updates += 1
        return trainer.steps - before

    return update


def batch(cores: int, game_name: str, size: int, opponent: str) -> Callable[[], float]:
    import agents
    from benchmarks.workloads import batch_steps
    from experiments.games import make_game

    return batch_steps(make_game(game_name, {}), size, agents.make(opponent, seed=0), cores)


def serve(root: Path, cores: int) -> None:
    if hasattr(os, "sched_setaffinity"):  # Before any library counts the cores.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-cores:])
    sys.path.insert(0, str(root))
    import tilecore

    if not Path(tilecore.__file__).is_relative_to(root):
        raise ValueError(f"the code of {root} was to be timed, but Python imports {tilecore.__file__}")

    @functools.cache
    def workload(request: str) -> Callable[[], float]:
        name, *arguments = json.loads(request)
        return {"updates": updates, "batch": batch}[name](cores, *arguments)  # type: ignore[operator]

    for request in sys.stdin:
        with contextlib.redirect_stdout(sys.stderr):
            amount = workload(request)()
        print(amount, flush=True)


if __name__ == "__main__":
    serve(Path(sys.argv[1]), int(sys.argv[2]))
