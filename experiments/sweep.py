"""`python -m experiments.sweep GAME`: train each setting on several seeds, and compare. See `docs/experiments.md`."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from agents.shipped import using_versions
from experiments import cli, dependencies, folders, train
from experiments.arena.display import notify
from experiments.arena.workers.bundle import Bundle, source_files
from experiments.arena.workers.executors import MAX_WORKERS, LocalWorkers, Pool, local_workers
from experiments.cli import setting
from experiments.compare import Choices, write_comparison
from experiments.games import game_class
from experiments.shell.signals import endings_as_ctrl_c
from experiments.shell.terminal import any_encoding
from experiments.sweeps import output
from experiments.sweeps.dispatch import Job, train_all
from experiments.sweeps.plan import Plan
from experiments.sweeps.results import Results
from experiments.sweeps.runs import SWEEP
from experiments.sweeps.varying import read_variations
from experiments.sweeps.worker import Importer, Worker
from experiments.training.settings import given_values
from tilecore.formats.commands import quoted
from tilecore.formats.schema import Between, field_types
from tilecore.options import plain
from tilecore.parallel import MAX_THREADS

__all__ = ["Results", "Settings", "run"]

_PROGRAM = "python -m experiments.sweep"
_SOME_RUNS_FAILED = 1
_OWN = ("seed", "seeds", "level", "failure_rate")
"""The sweep's own settings that it saves."""


@dataclass(frozen=True, kw_only=True)
class Settings(Choices, train.Settings):
    """Train every combination of the varied settings on several seeds, and compare them."""

    seed: Annotated[int, Between(0)] = setting("the first seed", 0)
    resume: bool = setting("go on with the sweep in --out", False)
    threads: Annotated[int, Between(1, MAX_THREADS)] | None = setting("that play each run's games (default: 1)", None)
    seeds: Annotated[int, Between(1, 1000)] = setting("runs of each setting", 5, metavar="N")
    vary: tuple[str, ...] | Mapping[str, Sequence[Any]] = setting(
        "a flag of train's or an option of the game, and its values, as in reward=shaped,win. It may be repeated",
        (),
        metavar="NAME=VALUES",
        action="append",
        nargs=None,
    )
    workers: Annotated[int, Between(1, MAX_WORKERS)] | None = setting(
        "runs at once on this machine (default: one for each core)", None, metavar="W"
    )
    scheduler: str | None = setting("train on the Dask cluster at this address", None, metavar="ADDRESS")


@any_encoding()
@endings_as_ctrl_c()
def run(settings: Settings) -> Results:
    """Train the runs that are not finished, and compare them all. Those that fail are in the results' `failed`."""
    if settings.workers is not None and settings.scheduler is not None:
        raise ValueError("give --workers or --scheduler, not both: a cluster has its own workers")
    game_class(settings.game)  # Only a game's name may become a folder's.
    with folders.claim(settings.out, settings.game, output.FILES, resume=settings.resume) as folder:
        config, plan = _configure(settings, folder)
        seeds = range(config["seed"], config["seed"] + config["seeds"])
        # Seed by seed, so that a sweep that is stopped has some of every setting.
        jobs = [
            Job(place, seed, folder / f"{one.label}-seed-{seed}")
            for seed in seeds
            for place, one in enumerate(plan.settings)
        ]
        in_order = sorted(jobs)
        config["runs"] = [job.folder.name for job in in_order]
        if not settings.resume and (taken := [job.folder for job in jobs if job.folder.exists()]):
            raise ValueError(f"{folder} already holds results ({taken[0].name}): choose another --out")
        failed = _train(settings, folder, config, plan, jobs)
        if not (runs := [found for job in in_order if (found := job.read())]):
            name, reason = next(iter(failed.items()))
            raise ValueError(f"every run failed. {folder / name}: {reason}")
        choices = Choices(level=config["level"], failure_rate=config["failure_rate"], quiet=settings.quiet)
        return write_comparison(folder, runs, choices, failed, config["vary"])


def _configure(settings: Settings, folder: Path) -> tuple[dict[str, Any], Plan]:
    """On resuming, a flag that is left out has the value that it had."""
    saved = folders.read_config(folder, SWEEP) if settings.resume else {}
    if settings.resume and not all(isinstance(saved.get(key), dict) for key in ("train", "vary", "settings")):
        raise ValueError(f"{folder / folders.CONFIG} is damaged: it does not give the sweep's settings")
    asked, earlier = plain(given_values(settings)), saved.get("train", {})
    for_train = field_types(train.Settings).keys() - {"game", "seed", "out", "resume"}
    given = earlier | {name: value for name, value in asked.items() if name in for_train}
    given["options"] = earlier.get("options", {}) | asked.get("options", {})
    variations = plain(read_variations(settings.game, settings.vary)) or saved.get("vary", {})
    own = Settings(settings.game, **{name: value for name, value in (saved | asked).items() if name in _OWN})
    fixed = {"game": settings.game, "vary": variations, "seed": own.seed}
    if settings.resume:
        folders.check_unchanged(folder, saved, fixed)
        variations = fixed["vary"] = saved["vary"]  # Their order numbers the folders.
    with using_versions(dependencies.saved_versions(folder, saved)):
        plan = Plan.of(settings.game, given, variations)
    for one in plan.settings if settings.resume else ():
        before = saved["settings"].get(one.label, {})
        folders.check_unchanged(folder, before, {key: one.complete[key] for key in one.complete if key in before})
    hashes = {name: digest for one in plan.settings for name, digest in one.depends_on.items()}
    config = {
        **fixed,
        **{name: getattr(own, name) for name in _OWN},
        "train": given,
        "settings": {one.label: one.complete for one in plan.settings},
        **dependencies.record(folder, saved, hashes, plan.versions),
    }
    return config, plan


def _train(settings: Settings, folder: Path, config: dict[str, Any], plan: Plan, jobs: list[Job]) -> dict[str, str]:
    left = [job for job in jobs if not job.is_finished()]
    with ExitStack() as stack:
        pool = stack.enter_context(closing(_choose_pool(settings, plan, len(left)))) if left else None
        folders.write_config(folder, SWEEP, config)
        if pool is None:
            return {}
        folders.discard(folder, *output.FILES)
        if not settings.quiet:
            notify(f"Training {len(left):,} of {len(jobs):,} runs, in {folder}")
        try:
            return train_all(
                pool, plan, left, len(jobs), is_remote=settings.scheduler is not None, quiet=settings.quiet
            )
        except (OSError, KeyboardInterrupt) as error:
            stack.close()
            hint = f"Finished runs are saved. To go on: {_PROGRAM} {quoted(settings.game, '--out', folder, '--resume')}"
            if isinstance(error, OSError):
                raise OSError(f"{error}. {hint}") from error
            notify(f"Stopped. {hint}")
            raise


def _choose_pool(settings: Settings, plan: Plan, runs: int) -> Pool:
    if settings.scheduler is None:
        return LocalWorkers(plan, local_workers(settings.workers, runs), Worker)
    from experiments.arena.workers.cluster import Cluster

    with_code = {one.specs: one for one in plan.settings if one.runs_users_python}
    sources = [path for one in with_code.values() for path in source_files(Importer, plan, one)]
    cluster = Cluster(settings.scheduler, Bundle.pack(plan, sources), Worker)
    if not cluster.workers() and not settings.quiet:
        notify(f"Waiting for a worker to join {settings.scheduler}")
    return cluster


def _command(settings: Settings) -> None:
    if run(settings).failed:
        sys.exit(_SOME_RUNS_FAILED)


if __name__ == "__main__":
    cli.main(_PROGRAM, Settings, _command)
