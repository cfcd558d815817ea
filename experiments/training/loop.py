"""The training loop: updates, with a progress bar, a log and checkpoints between them."""

import contextlib
import hashlib
import time
from collections.abc import Iterator
from pathlib import Path

import torch
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from agents import Agent
from agents.algorithms import ALGORITHMS, trained_agent
from agents.checkpoints import AGENT_FILE, Checkpoint
from experiments import folders
from experiments.pages.templating import REPORT
from experiments.shell.signals import deferred_interrupt
from experiments.training.evaluation import EVALUATION_FILE, Evaluation, evaluate
from experiments.training.log import Log
from experiments.training.settings import yardsticks
from experiments.training.trainer import Stream, Trainer
from tilecore.jit import Array
from tilecore.kernels.rng import kernel_seed

RESUME_FILE = "resume.safetensors"
_MONITORING_GAMES = 120
_TRAINING_PER_MONITORING = 25  # Watching takes no more than 4% of the time.
_SHORTEST_REPORT_SECONDS = 5.0


@contextlib.contextmanager
def one_torch_thread() -> Iterator[None]:
    """These networks are too small to gain from more, and torch's idle threads would spin on the games' cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _checksum(arrays: dict[str, Array]) -> str:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()


class Loop:
    """Runs a trainer to the end of its budget."""

    def __init__(self, trainer: Trainer, folder: Path, command: str, console: Console) -> None:
        self._trainer, self._folder, self._command, self._console = trainer, folder, command, console
        self._settings, self._algorithm = trainer.settings, ALGORITHMS[trainer.settings.algo]
        self.seconds = 0.0
        self.is_saved = False
        self._measured_steps = 0

    def restore(self) -> None:
        path = self._folder / RESUME_FILE
        if not path.exists() and not (self._folder / AGENT_FILE).exists():
            return  # The run was killed before its first checkpoint.
        checkpoint = Checkpoint.load(path)
        checkpoint.check(self._trainer.game, self._algorithm.encoder)
        if checkpoint.notes.get("sha256") != _checksum(checkpoint.tensors):  # Kernels trust the positions in it.
            raise ValueError(f"{path} is damaged: its arrays do not match their checksum")
        try:
            self._trainer.restore(checkpoint.tensors)
            self.seconds = float(checkpoint.notes["seconds"])
            self._measured_steps = self._trainer.steps
        except (KeyError, ValueError, RuntimeError) as error:
            raise ValueError(f"{path} does not belong to this run: {type(error).__name__}: {error}") from None

    def run(self) -> bool:
        """Train, and return False if the user stopped it."""
        trainer, settings = self._trainer, self._settings
        columns = (BarColumn(20), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("{task.description}"))
        with (
            contextlib.closing(Log(self._folder, trainer.steps)) as log,
            Progress(*columns, console=self._console) as bar,
            deferred_interrupt() as interrupted,
        ):
            task = bar.add_task("", total=1.0)
            trainer.compile()
            self.measure(yardsticks(trainer.game)[0], 1, Stream.MONITORING)
            began = time.monotonic() - self.seconds  # So compiling uses none of --minutes.
            saved = report_due = self.seconds
            reported = (trainer.steps, self.seconds)
            while self._done() < 1 and not interrupted.is_set():
                self.is_saved = False
                losses = trainer.update(settings.learning_rate * (1 - self._done()))
                trainer.check_finite(losses)
                trainer.updates += 1
                self.seconds = time.monotonic() - began
                if self.seconds >= report_due or self._done() >= 1 or interrupted.is_set():
                    speed = (trainer.steps - reported[0]) / max(self.seconds - reported[1], 1e-6)
                    bar.update(task, description=self._report(log, losses, speed))
                    cost = time.monotonic() - began - self.seconds
                    reported = (trainer.steps, self.seconds)
                    report_due = self.seconds + max(_SHORTEST_REPORT_SECONDS, _TRAINING_PER_MONITORING * cost)
                if self.seconds - saved >= settings.checkpoint_seconds:
                    with folders.unless_held_open():
                        self._save()
                    saved = self.seconds
                bar.update(task, completed=self._done())
            self._save()
        return self._done() >= 1

    def measure(self, opponent: str, games: int, stream: Stream) -> Evaluation:
        seed = kernel_seed(self._settings.seed, stream)
        return evaluate(self._quick_agent(), self._trainer.game, opponent, games, seed)

    def _done(self) -> float:
        settings = self._settings
        return min(
            1.0, self.seconds / (60 * settings.minutes) if settings.minutes else self._trainer.steps / settings.steps
        )

    def _checkpoint(self) -> Checkpoint:
        trainer, notes = self._trainer, {"command": self._command, "seed": str(self._settings.seed)}
        return Checkpoint.of(trainer.game, self._settings.algo, trainer.steps, trainer.weights(), **notes)

    def _quick_agent(self) -> Agent:
        return trained_agent(self._checkpoint(), {"sims": "0"} if self._algorithm.searches else {}, seed=0)

    def _save(self) -> None:
        trainer, snapshot = self._trainer, self._trainer.snapshot()
        notes = {"seconds": str(self.seconds), "sha256": _checksum(snapshot)}
        whole = Checkpoint.of(trainer.game, self._settings.algo, trainer.steps, snapshot, **notes)
        whole.save(self._folder / RESUME_FILE)
        if trainer.steps != self._measured_steps:
            folders.discard(self._folder, EVALUATION_FILE, REPORT)
        self._checkpoint().save(self._folder / AGENT_FILE)
        self.is_saved = True

    def _report(self, log: Log, losses: dict[str, float], speed: float) -> str:
        trainer, opponent = self._trainer, yardsticks(self._trainer.game)[0]
        result = self.measure(opponent, min(_MONITORING_GAMES, self._settings.eval_games), Stream.MONITORING)
        counts = {"steps": trainer.steps, "seconds": self.seconds, "games": trainer.games}
        wins = {"win_rate": result.win_rate, "win_rate_low": result.low, "win_rate_high": result.high}
        log.add({**counts, **wins, "mean_score": result.mean_score, "steps_per_second": speed, **losses})
        status = f"{trainer.steps:,} steps, wins {result.win_rate:.0%} against {opponent}"
        if not self._console.is_terminal:  # Where no bar can be drawn, as in a log file.
            self._console.print(f"{self._done():4.0%}  {status}")
        return status
