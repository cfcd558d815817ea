"""A run's log: `progress.csv`, `measurements.csv` and TensorBoard events."""

import csv
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from torch.utils.tensorboard import SummaryWriter

from experiments.folders import unless_held_open
from experiments.training.evaluation import MEASUREMENTS_FILE, PROGRESS_FILE, Evaluation, evaluation_rows, write_rows


def _kept_rows(path: Path, steps: int) -> list[dict[str, Any]]:
    if not path.exists():
        return []
    with path.open(newline="", encoding="utf-8-sig") as file:
        try:
            return [dict(row) for row in csv.DictReader(file) if float(row["steps"]) <= steps]
        except (KeyError, TypeError, ValueError, csv.Error) as error:
            raise ValueError(f"{path} is damaged ({error}): mend it or move it away") from None


class Log:
    """Appends rows. A resumed run first drops those past its checkpoint, since it will play them again."""

    def __init__(self, folder: Path, steps: int) -> None:
        self._folder = folder
        self._tables = {name: _kept_rows(folder / name, steps) for name in (PROGRESS_FILE, MEASUREMENTS_FILE)}
        self._events = SummaryWriter(folder, purge_step=steps + 1)

    def add(self, counts: Mapping[str, float], against: dict[str, Evaluation], figures: Mapping[str, float]) -> None:
        """One update. If it was measured, `progress.csv` gets the first opponent's result."""
        steps, wins = int(counts["steps"]), [math.nan] * 4
        if against:
            first = next(iter(against.values()))
            wins = [first.win_rate, first.low, first.high, first.mean_score]
        names = ("win_rate", "win_rate_low", "win_rate_high", "mean_score")
        row = {**counts, **dict(zip(names, wins, strict=True)), **figures}
        self._tables[PROGRESS_FILE].append({name: _cell(value) for name, value in row.items()})
        self._tables[MEASUREMENTS_FILE] += evaluation_rows(steps, against)
        for name, value in {**row, **{f"win_rate/{spec}": end.win_rate for spec, end in against.items()}}.items():
            if name != "steps" and math.isfinite(value):
                self._events.add_scalar(name, value, steps)

    def write(self) -> None:
        self._events.flush()
        for name, rows in self._tables.items():
            if rows:
                with unless_held_open():
                    write_rows(self._folder / name, rows)

    def close(self) -> None:
        try:
            self.write()
        finally:
            self._events.close()


def _cell(value: float) -> int | str:
    return value if isinstance(value, int) else f"{value:.6g}" if math.isfinite(value) else ""
