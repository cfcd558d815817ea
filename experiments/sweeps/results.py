"""`Results`: the figures of a comparison, and how they are worked out from runs."""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from experiments.stats.seeds import OverSeeds, Sample, difference_over_seeds, mean_over_seeds
from experiments.sweeps.grouping import Group, group_runs
from experiments.sweeps.runs import Measurement, Run

_MOST_POINTS = 200
_FEW_SEEDS = 3
_LIKE_STEPS = 1.1  # Whole updates overshoot a budget by different amounts.


class Summary(NamedTuple):
    """A setting's final win rate against an opponent. One seed has no interval."""

    setting: str
    opponent: str
    seeds: int
    win_rate: float
    low: float | None
    high: float | None


class Difference(NamedTuple):
    """A setting's final win rate, minus another's."""

    setting: str
    other: str
    opponent: str
    difference: float
    low: float | None
    high: float | None


class Point(NamedTuple):
    """A point of a learning curve."""

    setting: str
    opponent: str
    steps: int
    win_rate: float
    low: float | None
    high: float | None


class Level(NamedTuple):
    """The steps at which seeds were first measured at or above a win rate. `None` means that they never were."""

    setting: str
    opponent: str
    level: float
    seeds: int
    reached: int
    median_steps: int | None
    fewest_steps: int | None
    most_steps: int | None


@dataclass(frozen=True, kw_only=True)
class Results:
    """The rows of each table that a comparison writes."""

    folder: Path
    """Where the files are."""
    summary: list[Summary]
    """`setting`, `opponent`, `seeds`, `win_rate`, `low` and `high`. With one seed the bounds are `None`."""
    differences: list[Difference]
    """`setting`, `other`, `opponent`, `difference`, `low` and `high`."""
    curves: list[Point]
    """`setting`, `opponent`, `steps`, `win_rate`, `low` and `high`."""
    levels: list[Level]
    """`setting`, `opponent`, `level`, `seeds`, `reached`, `median_steps`, `fewest_steps` and `most_steps`."""
    warnings: list[str]
    """Which runs were left out, and what else limits the comparison."""
    failed: dict[str, str]
    """Why each of a sweep's runs that failed did, by the name of its folder."""


class Comparison:
    """The results, with what the report needs beside them."""

    def __init__(
        self,
        folder: Path,
        runs: Sequence[Run],
        level: float,
        failure_rate: float,
        failed: Mapping[str, str],
        varied: Collection[str],
    ) -> None:
        self.level, self.failure_rate = level, failure_rate
        self._warnings = [f"{name} failed: {reason}" for name, reason in failed.items()]
        if failed:
            self._warnings.append("Failed runs have no final win rate, so the figures may flatter their settings.")
        self.groups = [self._without_repeats(group) for group in group_runs(runs, varied)]
        self.opponents = list(dict.fromkeys(name for run in runs for name in (*run.final, *run.curves)))
        self.samples = {
            (group.name, opponent): _sample(finals)
            for opponent in self.opponents
            for group in self.groups
            if (finals := [run.final[opponent] for run in group.runs if opponent in run.final])
        }
        self.curve_seeds: dict[tuple[str, str], int] = {}
        for group in self.groups:
            self._check(group)
        self._check_together()
        pairs = [(group, opponent) for opponent in self.opponents for group in self.groups]
        self.results = Results(
            folder=folder,
            summary=[
                Summary(name, opponent, one.seeds, *mean_over_seeds(one, failure_rate))
                for (name, opponent), one in self.samples.items()
            ],
            differences=list(self._differences()),
            curves=[point for pair in pairs for point in self._curve(*pair)],
            levels=[row for pair in pairs if (row := self._level(*pair))],
            warnings=self._warnings,
            failed=dict(failed),
        )

    def without_failures(self, row: Difference) -> OverSeeds:
        """The difference as it would be if no seed ever failed to learn."""
        return difference_over_seeds(self.samples[row.setting, row.opponent], self.samples[row.other, row.opponent], 0)

    def verdict(self, row: Difference) -> str:
        if row.low is None or row.high is None:
            return "too few seeds to tell: one seed has no interval"
        if row.low > 0 or row.high < 0:
            return "ahead" if row.low > 0 else "behind"
        _, low, high = self.without_failures(row)
        if low is not None and high is not None and (low > 0 or high < 0):
            return f"too few seeds to tell, but {'ahead' if low > 0 else 'behind'} if no seed ever fails"
        return "too few seeds to tell"

    def _without_repeats(self, group: Group) -> Group:
        """Two runs of one seed are one sample. The one that got furthest stands for both."""
        kept: dict[str, Run] = {}
        for run in sorted(group.runs, key=lambda run: (not run.final, -run.steps)):
            if (first := kept.setdefault(run.seed, run)) is not run:
                self._warnings.append(f"{run.folder} is left out: it repeats seed {run.seed} of {first.folder}.")
        runs = sorted(kept.values(), key=lambda run: (len(run.seed), run.seed))
        return Group(group.name, group.values, group.rules, runs)

    def _check(self, group: Group) -> None:
        warn, finished = self._warnings.append, [run for run in group.runs if run.final]
        for run in group.runs:
            if not run.final:
                fate = "It is left out" if finished else "It has a curve so far, and no final win rate"
                warn(f"{run.folder} is unfinished, at {run.steps:,.0f} steps. {fate}.")
        if len(finished) == 1:
            warn(f"{group.name} has one seed, which is too few to tell anything of it: one seed has no interval.")
        elif 0 < len(finished) < _FEW_SEEDS:
            warn(f"{group.name} has only {len(finished)} seeds, which is too few to tell much: train five or more.")
        hashes = [found for run in group.runs if isinstance(found := run.config.get("depends_on"), dict)]
        for name in dict.fromkeys(name for found in hashes for name in found):
            if len({str(found[name]) for found in hashes if name in found}) > 1:
                warn(f"The runs of {group.name} may not be of one method: {name} changed between them.")

    def _check_together(self) -> None:
        warn = self._warnings.append
        games = {group.rules["game"] for group in self.groups}
        if len(games) > 1:
            warn("The runs are of different games. Settings are compared only with others of the same game.")
        if len({frozenset(group.rules.items()) for group in self.groups}) > len(games):
            warn("The game's options differ, so a difference may come from the rules and not from the training.")
        ends = [run.steps for group in self.groups for run in group.runs if run.final]
        if ends and max(ends) > _LIKE_STEPS * min(ends):
            warn(
                f"Final win rates are after different amounts of training: {min(ends):,.0f} to {max(ends):,.0f} steps."
            )

    def _differences(self) -> Iterator[Difference]:
        for opponent in self.opponents:
            measured = [group for group in self.groups if (group.name, opponent) in self.samples]
            for first, second in itertools.combinations(measured, 2):
                if first.rules["game"] == second.rules["game"]:
                    samples = self.samples[first.name, opponent], self.samples[second.name, opponent]
                    estimate = difference_over_seeds(*samples, self.failure_rate)
                    yield Difference(first.name, second.name, opponent, *estimate)

    def _curve(self, group: Group, opponent: str) -> Iterator[Point]:
        """Every point is of the same seeds, so a curve covers only the steps that all of them do."""
        if not (curves := _curves(group, opponent)):
            return
        start, end = max(curve[0].steps for curve in curves), min(curve[-1].steps for curve in curves)
        steps = sorted({point.steps for curve in curves for point in curve if start <= point.steps <= end})
        if len({tuple(point.steps for point in curve) for curve in curves}) > 1:
            outcome = "is interpolated over the steps that they share" if steps else "is missing, as they share none"
            warning = f"The runs of {group.name} were measured at different steps, so its curve {outcome}."
            self._warnings += [warning] * (warning not in self._warnings)
            steps = steps[::-1][:: 1 + len(steps) // _MOST_POINTS][::-1]
        self.curve_seeds[group.name, opponent] = len(curves)
        tables = [np.array(curve).T for curve in curves]
        win_rates = np.array([np.interp(steps, known, rates) for known, rates, _ in tables]).T
        games = np.sum([np.interp(steps, known, counts) for known, _, counts in tables], axis=0)
        for step, rates, count in zip(steps, win_rates.tolist(), games.tolist(), strict=True):
            yield Point(group.name, opponent, round(step), *mean_over_seeds(Sample(rates, count), self.failure_rate))

    def _level(self, group: Group, opponent: str) -> Level | None:
        if not (curves := _curves(group, opponent)):
            return None
        firsts = [next((point.steps for point in curve if point.win_rate >= self.level), math.inf) for curve in curves]
        figures = float(np.median(firsts)), min(firsts), max(firsts)
        steps = (None if math.isinf(figure) else round(figure) for figure in figures)
        return Level(group.name, opponent, self.level, len(firsts), sum(map(math.isfinite, firsts)), *steps)


def _sample(finals: Sequence[Measurement]) -> Sample:
    return Sample([final.win_rate for final in finals], sum(final.games for final in finals))


def _curves(group: Group, opponent: str) -> list[list[Measurement]]:
    """Those of the finished runs. Until there is one, the others show how far the setting has got."""
    runs = [run for run in group.runs if run.final] or group.runs
    return [run.curves[opponent] for run in runs if opponent in run.curves]
