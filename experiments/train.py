"""`python -m experiments.train GAME`: train an agent. See `docs/training.md`."""

import contextlib
import dataclasses
import pkgutil
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from agents.algorithms import algorithm_of
from agents.checkpoints import AGENT_FILE, flag_name
from agents.networks.choice import NetworkSpec
from agents.shipped import using_versions
from agents.specs import as_text, checkpoint_of
from experiments import cli, dependencies, folders
from experiments.games import checked_game, game_class, make_game
from experiments.pages.templating import REPORT
from experiments.reports import write_training_report
from experiments.shell.signals import endings_as_ctrl_c
from experiments.shell.terminal import any_encoding
from experiments.training.evaluation import (
    EVALUATION_FILE,
    MEASUREMENTS_FILE,
    PROGRESS_FILE,
    Evaluation,
    evaluation_rows,
    write_rows,
)
from experiments.training.settings import (
    Settings,
    bots_of,
    given_values,
    is_unset,
    opponents_to_measure,
    origins_of,
    users_networks,
    values_of,
)
from tilecore import Game
from tilecore.compiled import compiled
from tilecore.formats.commands import flags, quoted
from tilecore.parallel import using_threads

if TYPE_CHECKING:
    from experiments.training.loop import Loop
    from experiments.training.trainer import Trainer

__all__ = ["Result", "Settings", "run"]

_PROGRAM = "python -m experiments.train"
_RESULTS = (AGENT_FILE, "resume.safetensors", PROGRESS_FILE, MEASUREMENTS_FILE, EVALUATION_FILE, REPORT)
_NOT_SAVED = ("out", "resume")
_FREE_TO_CHANGE = ("steps", "minutes", "checkpoint_seconds", "eval_games", "eval_every", "device", "threads")


@dataclass(frozen=True)
class Result:
    """A finished run. `agents.make(result.folder)` loads its agent, unless the spec must name a network too."""

    folder: Path
    steps: int
    against: dict[str, Evaluation]


def _saved_values(settings: Settings) -> dict[str, Any]:
    return {name: value for name, value in values_of(settings).items() if name not in _NOT_SAVED}


def _command(settings: Settings, game: Game) -> str:
    """The command that starts this run."""
    defaults = values_of(Settings(settings.game, settings.options))
    changed = {
        name: value
        for name, value in _saved_values(settings).items()
        if value != defaults[name] or is_unset(value) != is_unset(defaults[name])
    }
    options = {name: game.options.get(name, value) for name, value in settings.options.items()}
    return f"{_PROGRAM} {quoted(settings.game, *flags({**options, **changed, 'seed': settings.seed}))}"


def _saved_settings(folder: Path, config: dict[str, Any]) -> Settings:
    later = {field.name: None for field in dataclasses.fields(Settings) if field.kw_only}  # Older runs lack these.
    config = {**later, **config}
    try:
        values = {name: config[name] for name in _saved_values(Settings(""))}
    except KeyError as error:
        raise ValueError(f"{folder / folders.CONFIG} is damaged: it lacks {error}") from None
    # Some folders hold a NumPy integer as text.
    numbers: dict[str, Any] = {
        name: int(text) for name, text in values.items() if isinstance(text, str) and text.isdecimal()
    }
    for spec in ("opponent", "from_"):
        numbers.pop(spec, None)
    return Settings(**values | numbers)


def _resumed(asked: Settings, folder: Path, config: dict[str, Any]) -> tuple[Settings, list[str]]:
    """A run's settings, and the commands that have changed them. Only the budget and the like may be given anew."""
    saved = _saved_settings(folder, config)
    given = {name: value for name, value in given_values(asked).items() if name not in _NOT_SAVED}
    options = {**saved.options, **given.pop("options", {})}
    free = {name: given.pop(name) for name in _FREE_TO_CHANGE if name in given}
    folders.check_unchanged(folder, {**values_of(saved), "gamma": 1.0 if saved.gamma is None else saved.gamma}, given)
    if (game := make_game(asked.game, options)) != (original := make_game(asked.game, saved.options)):
        raise ValueError(f"cannot resume {folder}: it trains {original!r}, not {game!r}")
    commands = list(config.get("resumed_with", []))
    if changed := {name: value for name, value in free.items() if value != getattr(saved, name)}:
        commands.append(f"{_PROGRAM} {quoted(asked.game, '--resume', *flags(changed))}")
    if "steps" in free or "minutes" in free:
        free = {"steps": None, "minutes": None, **free}
    return dataclasses.replace(saved, **free), commands


@any_encoding()
@endings_as_ctrl_c()
def run(settings: Settings) -> Result:
    """Train, as the command does. After Ctrl-C it saves, and then raises `KeyboardInterrupt`."""
    game_class(settings.game)  # Only a game's name may become a folder's.
    with folders.claim(settings.out, settings.game, _RESULTS, resume=settings.resume) as folder:
        saved = folders.read_config(folder, "train") if settings.resume else {}
        with using_versions(dependencies.saved_versions(folder, saved)):
            return _run_in(folder, settings, saved)


def _run_in(folder: Path, asked: Settings, saved: dict[str, Any]) -> Result:
    settings, resumed_with = _resumed(asked, folder, saved) if asked.resume else (asked, [])
    game = checked_game(settings.game, settings.options)
    started_with = saved.get("started_with") or _command(settings, game)
    settings = settings.completed(game)
    networks = users_networks(settings)
    specs = [*bots_of(settings, game), *networks]
    data, versions = (
        dependencies.of_data(game, specs),
        dependencies.versions_in_use(game, [*specs, *origins_of(settings)]),
    )

    # Importing torch takes seconds, so mistakes are caught first.
    from experiments.training.loop import Loop, one_torch_thread
    from experiments.training.trainer import enough_memory

    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    trainer_class = pkgutil.resolve_name(algorithm_of(settings.algo, settings.network).trainer)
    with (
        one_torch_thread(),
        using_threads(settings.threads),
        enough_memory(trainer_class.bytes_needed(game, settings), settings),
    ):
        trainer = trainer_class(game, settings)
        loop = Loop(trainer, folder, ", then ".join([started_with, *resumed_with]), console)
        config = {
            **_saved_values(settings),
            "options": compiled(game).arguments(),
            "yardstick": opponents_to_measure(settings, game)[0],
            "started_with": started_with,
            **({"resumed_with": resumed_with} if resumed_with else {}),
            **dependencies.record(folder, saved, data | dependencies.of_code(settings.game, specs), versions),
        }
        if not (asked.resume and loop.restore()) and settings.from_ is not None:
            trainer.begin_from(checkpoint_of(settings.from_, game))
        folders.write_config(folder, "train", config)
        console.print(f"Training {game!r} with {flag_name(settings.algo)}, in {folder}")
        try:
            against = _train_and_measure(loop, trainer, folder, console)
        except BaseException as error:
            with contextlib.suppress(OSError, ValueError):  # What stopped the run matters more.
                write_training_report(folder)
            hint = f"To go on: {_PROGRAM} {quoted(settings.game, '--out', folder, '--resume')}"
            if isinstance(error, OSError):
                raise OSError(f"{error}. {hint}") from error
            if isinstance(error, KeyboardInterrupt):
                console.print(f"Stopped{' and saved' * loop.is_saved}. {hint}")
            raise

    with folders.unless_held_open():
        write_training_report(folder)
    spec = as_text(folder) + "".join(f":network={NetworkSpec.parse(network).name}" for network in networks)
    console.print(f"Load the agent with: agents.make({spec!r})")
    return Result(folder, trainer.steps, against)


def _train_and_measure(loop: "Loop", trainer: "Trainer", folder: Path, console: Console) -> dict[str, Evaluation]:
    from experiments.training.trainer import Stream

    if not loop.run():
        raise KeyboardInterrupt
    settings = trainer.settings
    console.print(f"Trained for {trainer.steps:,} steps in {loop.seconds / 60:.1f} minutes.")
    console.print(f"Measuring took {loop.measuring_seconds:.1f} seconds of that.")
    console.print(
        f"Wins{' with no search' * trainer.algorithm.searches} on new deals, seats rotated, with 95% intervals:"
    )
    against = loop.measurer.measure(settings.eval_games, Stream.EVALUATION)
    for opponent, result in against.items():
        console.print(f"  against {opponent}: {result} of {result.games:,} games, mean score {result.mean_score:.1f}")
    with folders.unless_held_open():
        write_rows(folder / EVALUATION_FILE, evaluation_rows(trainer.steps, against))
    return against


if __name__ == "__main__":
    cli.main(_PROGRAM, Settings, run)
