"""`python -m experiments.tournament`: is this bot better than that one, and how sure can we be?"""

import hashlib
import json
import os
from contextlib import ExitStack, closing
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from agents.specs import parse
from experiments import cli, folders
from experiments.arena import display
from experiments.arena.event import Event, bot_file
from experiments.arena.ledger import GAMES, Ledger
from experiments.arena.luggage import Luggage
from experiments.arena.referee import Clock, Referee
from experiments.arena.results import COMMAND, STANDINGS, Results, new_tally, read_results, summarise, write_standings
from experiments.arena.schedule import MAX_GAMES, check_bot_count
from experiments.arena.tally import Tally
from experiments.arena.workers import MAX_WORKERS, LocalWorkers, ThisProcess, Venue, play_in_order
from experiments.cli import setting
from experiments.games import make_game
from experiments.reports import write_tournament_report
from tilecore import Game
from tilecore.checks import brief, check_integer
from tilecore.records import describe_components
from tilecore.rng import MAX_SEED
from tilecore.threads import available_cores

__all__ = ["Results", "Settings", "read_results", "run"]

DEFAULT_GAMES, DEFAULT_SPRT_GAMES = 200, 100_000
MAX_MOVE_SECONDS = 86_400


@dataclass(frozen=True)
class Settings:
    """Play a round robin, and rate the bots with 95% intervals."""

    game: str = setting(cli.GAME_HELP)
    bots: tuple[str, ...] = setting("two or more specs, such as greedy, mcts:ms=20 or my_bots:Mine", metavar="BOT")
    options: dict[str, Any] = cli.game_options()
    games: int | None = setting(
        f"games for each table of bots, rounded up to whole seat rotations (default: {DEFAULT_GAMES}, "
        f"or at most {DEFAULT_SPRT_GAMES:,} with --sprt)",
        None,
        metavar="N",
    )
    seed: int = setting("fixes the deals and the bots' play", 0, metavar="S")
    out: str | Path | None = setting("the folder to write (default: a new one in runs/)", None, metavar="DIR")
    resume: bool = setting("go on with the tournament in --out", False)
    workers: int | None = setting("processes on this machine (default: one for each core)", None, metavar="W")
    scheduler: str | None = setting("play on the Dask cluster at this address", None, metavar="ADDRESS")
    move_seconds: float = setting("a user's bot forfeits if a move takes longer", 10.0, metavar="T")
    sprt: tuple[float, float] | None = setting(
        "stop a two-bot match once the first bot's lead is known to be ELO0 or ELO1", None, metavar=("ELO0", "ELO1")
    )
    quiet: bool = setting("show no progress and no tables", False)

    def __post_init__(self) -> None:
        if not isinstance(self.game, str):
            raise ValueError(f"game must be text ({cli.GAME_HELP}), not {brief(self.game)}")
        if not isinstance(self.bots, list | tuple):
            raise ValueError(f"bots must be a list of specs, not {brief(self.bots)}")
        check_bot_count(len(self.bots))
        check_integer("--seed", self.seed, 0, MAX_SEED)
        if self.games is not None:
            check_integer("--games", self.games, 1, MAX_GAMES)
        if self.workers is not None:
            check_integer("--workers", self.workers, 1, MAX_WORKERS)
            if self.scheduler is not None:
                raise ValueError("give --workers or --scheduler, not both: a cluster has its own workers")
        if not isinstance(self.move_seconds, Real) or not 0 < self.move_seconds <= MAX_MOVE_SECONDS:
            raise ValueError(
                f"--move-seconds must be above 0 and at most {MAX_MOVE_SECONDS:,}, not {brief(self.move_seconds)}"
            )
        if self.sprt is not None:
            if not isinstance(self.sprt, list | tuple) or [isinstance(elo, Real) for elo in self.sprt] != [True, True]:
                raise ValueError(f"--sprt takes two numbers, ELO0 and ELO1, not {brief(self.sprt)}")
            if len(self.bots) != 2:
                raise ValueError(f"--sprt compares two bots, not {len(self.bots)}")


def run(settings: Settings) -> Results:
    """Play the tournament, write its folder and return its results."""
    game = make_game(settings.game, settings.options)
    specs = [os.fspath(spec) if isinstance(spec, os.PathLike) else spec for spec in settings.bots]
    event = Event.of(settings.game, game, specs, int(settings.seed), float(settings.move_seconds))
    folder = _choose_folder(settings)
    config = _configure(settings, game, event, folder)
    tally, total = new_tally(folder, config), event.schedule.length(config["games"])

    with ExitStack() as stack:
        referee = stack.enter_context(closing(Referee(event, game)))
        referee.rehearse()
        venue = stack.enter_context(closing(_choose_venue(settings, event, referee, total)))
        folder = _choose_folder(settings)  # Another command may have taken it while the bots were starting.
        folder.mkdir(parents=True, exist_ok=True)
        ledger = stack.enter_context(closing(Ledger(folder)))
        for record in ledger.resume(event.schedule):
            tally.add(record)
        if tally.games > total:
            raise ValueError(f"{folder} already holds {tally.games:,} games, and --games asks for only {total:,}")
        folders.write_config(folder, COMMAND, config)
        clock = _play(venue, ledger, tally, total, folder, quiet=settings.quiet)

    results = summarise(folder, config, tally, clock)
    write_standings(results)
    write_tournament_report(results)
    if not settings.quiet:
        display.show(results)
    return results


def _choose_folder(settings: Settings) -> Path:
    return folders.choose_folder(settings.out, settings.game, (GAMES, STANDINGS), resume=settings.resume)


def _configure(settings: Settings, game: Game, event: Event, folder: Path) -> dict[str, Any]:
    """What decides the games. Only their number may change on resuming."""
    fixed = {
        "game": settings.game,
        "rules": game.options,
        "components": describe_components(game),
        "bots": event.schedule.names,
        "seed": event.schedule.seed,
        "move_seconds": event.move_seconds,
        "sprt": settings.sprt and [float(elo) for elo in settings.sprt],
    }
    files = {spec: _sha256(path) for spec in event.specs if (path := bot_file(parse(spec))) and path.is_file()}
    games = DEFAULT_SPRT_GAMES if settings.sprt else DEFAULT_GAMES
    if settings.resume:
        saved = folders.read_config(folder, COMMAND)
        folders.check_unchanged(folder, saved, fixed)
        if saved.get("bot_sha256") != files:
            raise ValueError(f"cannot resume {folder}: a bot's file has changed since (see {', '.join(files)})")
        games = check_integer(f"{folder / folders.CONFIG}: games", saved.get("games"), 1, MAX_GAMES)
    return json.loads(json.dumps({**fixed, "bot_sha256": files, "games": int(settings.games or games)}, default=str))


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _choose_venue(settings: Settings, event: Event, referee: Referee, games: int) -> Venue:
    if settings.scheduler is not None:
        from experiments.arena.cluster import Cluster  # Dask is optional.

        luggage = Luggage.pack(event, referee.source_files())
        referee.close()
        cluster = Cluster(settings.scheduler, luggage)
        if not cluster.workers() and not settings.quiet:
            display.notify(f"Waiting for a worker to join {settings.scheduler}")
        return cluster
    workers = min(settings.workers or min(available_cores(), MAX_WORKERS), games)
    if workers == 1:
        return ThisProcess(referee)
    referee.close()
    return LocalWorkers(event, workers)


def _play(venue: Venue, ledger: Ledger, tally: Tally, total: int, folder: Path, *, quiet: bool) -> Clock:
    clock = Clock()
    try:
        with display.progress(tally, total, quiet=quiet) as update:
            for played in () if tally.is_decided else play_in_order(venue, range(tally.games, total)):
                clock.add(played.clock)
                for record in played.records:
                    ledger.add(record)
                    tally.add(record)
                    if tally.is_decided:
                        update()
                        return clock
                update()
    except OSError as error:
        raise OSError(f"{error}. {_how_to_resume(folder)}") from None
    except KeyboardInterrupt:
        display.notify(f"Stopped. {_how_to_resume(folder)}")
        raise
    return clock


def _how_to_resume(folder: Path) -> str:
    return f"The games so far are saved: to go on, repeat the command with --out {folder} --resume"


if __name__ == "__main__":
    cli.main("python -m experiments.tournament", Settings, run)
