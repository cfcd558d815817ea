"""The workers' side of a sweep: training one run, in a process of its own."""

import contextlib
import tempfile
import traceback
from pathlib import Path
from typing import NamedTuple

import agents
from agents.shipped import using_versions
from agents.specs import parse
from experiments import folders, train
from experiments.arena.workers.bot_process import Host
from experiments.shell.blame import users_line
from experiments.sweeps.plan import Plan, Setting
from experiments.sweeps.returning import Files, collect
from tilecore.loading.classes import load_class

OUTPUT_FILE = "output.log"
_LONGEST_REASON = 400


class Outcome(NamedTuple):
    failure: str | None
    files: Files
    """The run's folder, if it was written on another machine."""


class Importer(Host):
    """Loads a setting's bots and network, to learn which files they are made of."""

    def __init__(self, plan: Plan, setting: Setting) -> None:
        super().__init__(plan)
        for spec in map(parse, setting.networks):
            load_class(spec.source, spec.class_name)
        for bot in setting.bots:
            if parse(bot).runs_users_python:
                with contextlib.suppress(Exception):  # The runs will fail, and say why.
                    agents.make(bot)


class Worker:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        plan.load_game()

    def train_here(self, job: tuple[int, int, str]) -> Outcome:
        """A setting, by its place in the plan, with a seed and a folder. It goes on from the last checkpoint."""
        place, seed, folder = job
        return Outcome(self._train(self._plan.settings[place], seed, Path(folder)), {})

    def train_and_return(self, job: tuple[int, int, str]) -> Outcome:
        """The same on a cluster, from the start."""
        place, seed, _ = job
        with tempfile.TemporaryDirectory(dir=self._plan.root) as name:
            folder, setting = Path(name), self._plan.settings[place]
            if failure := self._train(setting, seed, folder):
                return Outcome(failure.replace(self._plan.root, ""), {OUTPUT_FILE: (folder / OUTPUT_FILE).read_bytes()})
            return Outcome(None, collect(folder, self._plan, setting))

    def _train(self, setting: Setting, seed: int, folder: Path) -> str | None:
        folder.mkdir(exist_ok=True)
        values = {"threads": 1, **setting.given, "seed": seed, "resume": (folder / folders.CONFIG).exists()}
        with (
            (folder / OUTPUT_FILE).open("a", buffering=1, encoding="utf-8", errors="backslashreplace") as output,
            contextlib.redirect_stdout(output),
            contextlib.redirect_stderr(output),
            using_versions(self._plan.versions),
        ):
            try:
                train.run(train.Settings(self._plan.game, out=folder, **values))
            except (Exception, SystemExit) as error:
                traceback.print_exc()
                return _reason(error)
        return None


def _reason(error: BaseException) -> str:
    words = str(error) if isinstance(error, ValueError | OSError) else f"{type(error).__name__}: {error}"
    words = " ".join(words[:_LONGEST_REASON].split())
    line = users_line(error)
    where = f"{Path(line.filename).name}, line {line.lineno}" if line else ""
    return words if where in words else f"{words} ({where})"
