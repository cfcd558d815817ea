"""`python -m experiments.train GAME`: train an agent. See `docs/training.md`."""

import dataclasses
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from agents.checkpoints import AGENT_FILE
from experiments import cli, folders
from experiments.games import make_game
from experiments.reports import write_training_report
from experiments.training.evaluation import Evaluation, write_evaluation
from experiments.training.settings import Settings, yardsticks
from tilecore import Game

if TYPE_CHECKING:
    from experiments.training.trainer import Trainer

__all__ = ["Result", "Settings", "run"]

_PROGRAM = "python -m experiments.train"
_NOT_SAVED = ("out", "resume")
_FREE_TO_CHANGE = ("steps", "minutes", "checkpoint_seconds", "eval_games", "device", "threads")


@dataclass(frozen=True)
class Result:
    """A finished run. `agents.make(result.folder)` loads its agent."""

    folder: Path
    steps: int
    against: dict[str, Evaluation]


def _changed(settings: Settings) -> dict[str, Any]:
    """The settings that are not at their defaults."""
    defaults = vars(Settings(settings.game))
    return {key: value for key, value in vars(settings).items() if value != defaults[key] and key not in _NOT_SAVED}


def _command(settings: Settings) -> str:
    flags = {**settings.options, **_changed(settings), "seed": settings.seed}
    flags.pop("options", None)
    words = [word for key, value in flags.items() for word in (f"--{key.replace('_', '-')}", str(value))]
    return f"{_PROGRAM} {shlex.join([settings.game, *words])}"


def _resumed(asked: Settings, folder: Path) -> tuple[Settings, str]:
    """The saved settings and command of a run. Only the budget and the like may be given anew."""
    config = folders.read_config(folder, "train")
    names = [field.name for field in dataclasses.fields(Settings) if field.name not in _NOT_SAVED]
    try:
        saved, command = Settings(**{name: config[name] for name in names}), config["started_with"]
    except KeyError as error:
        raise ValueError(f"{folder / folders.CONFIG} is damaged: it lacks {error}") from None
    changed = _changed(asked)
    options = {**saved.options, **changed.pop("options", {})}
    free = {key: changed.pop(key) for key in _FREE_TO_CHANGE if key in changed}
    folders.check_unchanged(folder, config, {"game": asked.game, **changed})
    if (game := make_game(asked.game, options)) != (original := make_game(asked.game, saved.options)):
        raise ValueError(f"cannot resume {folder}: it trains {original!r}, not {game!r}")
    if "steps" in free or "minutes" in free:
        free = {"steps": None, "minutes": None, **free}
    return dataclasses.replace(saved, **free), command


def _trainer(game: Game, settings: Settings) -> "Trainer":
    if settings.algo == "mcts":
        from experiments.training.value import ValueTrainer

        return ValueTrainer(game, settings)
    from experiments.training.ppo import PpoTrainer

    return PpoTrainer(game, settings)


def run(settings: Settings) -> Result:
    """Train, as the command does. After Ctrl-C it saves, and then raises `KeyboardInterrupt`."""
    resume, command = settings.resume, _command(settings)
    folder = folders.choose_folder(settings.out, settings.game, (AGENT_FILE, "progress.csv"), resume=resume)
    if resume:
        settings, command = _resumed(settings, folder)
    game = make_game(settings.game, settings.options)
    settings = settings.completed(game)

    # Importing torch takes seconds, so mistakes are caught first.
    from experiments.training.loop import Loop, one_torch_thread
    from experiments.training.trainer import Stream

    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    with one_torch_thread():
        trainer = _trainer(game, settings)
        loop = Loop(trainer, folder, command, console)
        if resume:
            loop.restore()
        saved = {key: value for key, value in vars(settings).items() if key not in _NOT_SAVED}
        saved.update(options=game._arguments(), yardstick=yardsticks(game)[0], started_with=command)
        folders.write_config(folder, "train", saved)
        console.print(f"Training {game!r} with {settings.algo}, in {folder}")
        finished = loop.run()
        write_training_report(folder)
        if not finished:
            arguments = shlex.join([settings.game, "--out", str(folder), "--resume"])
            console.print(f"Stopped and saved. To go on: {_PROGRAM} {arguments}")
            raise KeyboardInterrupt

    console.print(f"Trained for {trainer.steps:,} steps in {loop.seconds / 60:.1f} minutes.")
    console.print(
        f"Wins{' with no search' * (settings.algo == 'mcts')} on new deals, seats rotated, with 95% intervals:"
    )
    against = {}
    for opponent in yardsticks(game):
        against[opponent] = result = loop.measure(opponent, settings.eval_games, Stream.EVALUATION)
        console.print(f"  against {opponent}: {result} of {result.games:,} games, mean score {result.mean_score:.1f}")
    write_evaluation(folder, trainer.steps, against)
    write_training_report(folder)
    console.print(f"Load the agent with: agents.make({folder.as_posix()!r})")
    return Result(folder, trainer.steps, against)


if __name__ == "__main__":
    cli.main(_PROGRAM, Settings, run)
