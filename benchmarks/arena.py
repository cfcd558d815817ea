"""`python -m benchmarks.arena`: a tournament's speed and memory, and what a unit of work costs on Dask."""

import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Annotated

from experiments import cli, tournament
from experiments.arena.event import Event
from experiments.arena.workers.bundle import Bundle
from experiments.games import make_game
from tilecore.checks import optional_import
from tilecore.formats.schema import Between

BOTS = ("greedy", "random")
_SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Settings:
    """Time greedy against random with records written, then ten times the games, then units on a local cluster."""

    game: str = cli.setting(cli.GAME_HELP, "maori")
    games: int = cli.setting("games in the smaller tournament", 20_000)
    workers: int | None = cli.setting("processes (default: one for each core)", None)
    units: Annotated[int, Between(0, 1_000_000)] = cli.setting(
        "units of one game to send through Dask; 0 leaves Dask out", 2000
    )

    def __post_init__(self) -> None:
        cli.check_settings(self)


def time_tournament(settings: Settings, games: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        began, began_working = time.perf_counter(), time.process_time()
        tournament.run(
            tournament.Settings(settings.game, BOTS, games=games, workers=settings.workers, out=folder, quiet=True)
        )
        seconds, working = time.perf_counter() - began, time.process_time() - began_working
    return (
        f"{games:,} games: {seconds:.1f} s, {games / seconds:,.0f} a second. The command itself took "
        f"{1e6 * working / games:.0f} µs of CPU a game"
    )


def measure_tournament(settings: Settings, games: int) -> str:
    """Run it in a new process, and sample its memory from here, so that sampling costs it no time."""
    psutil = optional_import("psutil", "bench")
    own = workers = 0
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        command = psutil.Process(pool.submit(os.getpid).result())
        timing = pool.submit(time_tournament, settings, games)
        while wait([timing], _SAMPLE_SECONDS).not_done:
            with suppress(psutil.NoSuchProcess):
                own = max(own, command.memory_info().rss)
                workers = max([workers, *(child.memory_info().rss for child in command.children(recursive=True))])
    return f"{timing.result()} and {own / 1e6:.0f} MB; its largest worker {workers / 1e6:.0f} MB."


def time_units(settings: Settings) -> str:
    """The scheduler runs in this process beside the client, so this process's CPU time is the cost of both."""
    from experiments.arena.workers.cluster import Cluster, distributed

    bundle = Bundle.pack(Event.of(settings.game, make_game(settings.game, {}), BOTS, 0, 10), [])
    local = distributed.LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with local, closing(Cluster(local.scheduler_address, bundle)) as cluster:
        for count in (20, settings.units):  # The first round starts the workers' referees.
            began = time.process_time()
            for result in [cluster.submit(range(number, number + 1)) for number in range(count)]:
                result()
            cost = (time.process_time() - began) / count
    return (
        f"A unit on Dask: {1000 * cost:.1f} ms of CPU in the scheduler and the client together, "
        f"so units of {Cluster.unit_seconds:g} s could keep {Cluster.unit_seconds / cost:,.0f} cores busy."
    )


def run(settings: Settings) -> None:
    measure_tournament(settings, 2)  # Compile.
    for games in (settings.games, 10 * settings.games):
        print(measure_tournament(settings, games), flush=True)
    if settings.units:
        print(time_units(settings))


if __name__ == "__main__":
    cli.main("python -m benchmarks.arena", Settings, run)
