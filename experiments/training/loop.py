"""The training loop: updates, with a progress bar, a log and checkpoints between them."""

import contextlib
import hashlib
import time
from collections.abc import Iterator
from pathlib import Path

import torch
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from agents.checkpoints import AGENT_FILE, Checkpoint
from agents.networks.agent import encoder_of
from experiments import folders
from experiments.pages.templating import REPORT
from experiments.shell.signals import deferred_interrupt
from experiments.training.evaluation import EVALUATION_FILE
from experiments.training.log import Log
from experiments.training.measuring import CURVE_GAMES, Measurer, is_due
from experiments.training.trainer import Stream, Trainer
from tilecore.jit import Array

RESUME_FILE = "resume.safetensors"
_LOG_SECONDS, _STATUS_SECONDS = 5.0, 30.0


@contextlib.contextmanager
def one_torch_thread() -> Iterator[None]:
    """More would spin on the games' cores, and would make a run depend on their number."""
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
        self._settings, self.measurer = trainer.settings, Measurer(trainer)
        self._wins = ""
        self.seconds = self.measuring_seconds = 0.0
        self.is_saved = False
        self._measured_steps = 0

    def restore(self) -> bool:
        """Return False for a run that was killed before its first checkpoint."""
        path = self._folder / RESUME_FILE
        if not path.exists() and not (self._folder / AGENT_FILE).exists():
            return False
        checkpoint = Checkpoint.load(path)
        checkpoint.check(self._trainer.game, self._trainer.algorithm.encoder or encoder_of(self._settings.observation))
        if checkpoint.notes.get("sha256") != _checksum(checkpoint.tensors):  # Kernels trust the positions in it.
            raise ValueError(f"{path} is damaged: its arrays do not match their checksum")
        try:
            self._trainer.resume(checkpoint)
            self.seconds = float(checkpoint.notes["seconds"])
            self._measured_steps = self._trainer.steps
        except (KeyError, ValueError, RuntimeError) as error:
            raise ValueError(f"{path} does not belong to this run: {type(error).__name__}: {error}") from None
        return True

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
            self.measurer.measure(1, Stream.MONITORING)
            began = time.monotonic() - self.seconds  # So compiling uses none of --minutes.
            saved = logged = shown = self.seconds
            while self._done() < 1 and not interrupted.is_set():
                self.is_saved = False
                is_measured = self._update(log, began)
                status = f"{trainer.steps:,} steps{self._wins}"
                bar.update(task, completed=self._done(), description=status)
                if not self._console.is_terminal and (is_measured or self.seconds - shown >= _STATUS_SECONDS):
                    self._console.print(f"{self._done():4.0%}  {status}")  # No bar can be drawn in a log file.
                    shown = self.seconds
                is_saving = self.seconds - saved >= settings.checkpoint_seconds
                if is_saving or is_measured or self.seconds - logged >= _LOG_SECONDS:
                    log.write()
                    logged = self.seconds
                if is_saving:
                    with folders.unless_held_open():
                        self._save()
                    saved = self.seconds
            log.write()
            self._save()
        return self._done() >= 1

    def _update(self, log: Log, began: float) -> bool:
        """Make one update and log it. Return whether it was measured."""
        trainer, settings, before, start = self._trainer, self._settings, self._trainer.steps, time.monotonic()
        figures = trainer.update(settings.learning_rate * (1 - self._done()))
        trainer.check_finite(figures)
        trainer.updates += 1
        end, against = time.monotonic(), {}
        self.seconds = end - began
        if is_due(settings, before, trainer.steps) or self._done() >= 1:
            against = self.measurer.measure(min(CURVE_GAMES, settings.eval_games), Stream.MONITORING)
            self.measuring_seconds += time.monotonic() - end
            opponent, result = next(iter(against.items()))
            self._wins = f", wins {result.win_rate:.0%} against {opponent}"
        counts = {"steps": trainer.steps, "seconds": self.seconds, "games": trainer.games}
        log.add(counts, against, {"steps_per_second": (trainer.steps - before) / max(end - start, 1e-6), **figures})
        return bool(against)

    def _done(self) -> float:
        settings = self._settings
        return min(
            1.0, self.seconds / (60 * settings.minutes) if settings.minutes else self._trainer.steps / settings.steps
        )

    def _save(self) -> None:
        trainer, snapshot = self._trainer, self._trainer.snapshot()
        notes = {"seconds": str(self.seconds), "sha256": _checksum(snapshot)}
        trainer.checkpoint(snapshot, **notes).save(self._folder / RESUME_FILE)
        if trainer.steps != self._measured_steps:
            folders.discard(self._folder, EVALUATION_FILE, REPORT)
        agent = trainer.checkpoint(trainer.weights(), command=self._command, seed=str(self._settings.seed))
        agent.save(self._folder / AGENT_FILE)
        self.is_saved = True
