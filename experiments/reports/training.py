"""The report of a training run."""

import csv
import io
import math
import os
from pathlib import Path
from typing import Any

from markupsafe import Markup

from experiments import folders
from experiments.pages.templating import describe, write_report
from experiments.reports.axes import percent
from experiments.reports.charts import curve
from tilecore.files import encoding_of

Row = dict[str, float]
_MOST_POINTS = 1000


def _numbers(cells: dict[str, str]) -> Row:
    """The cells that hold a number. Any may be empty, and a kill can tear the last row."""
    row = {}
    for name, cell in cells.items():
        try:
            if math.isfinite(value := float(cell)):
                row[name] = value
        except (TypeError, ValueError):
            continue
    return row


def _read_progress(path: Path) -> list[Row]:
    content = path.read_bytes() if path.exists() else b""
    lines = io.StringIO(content.decode(encoding_of(content[:4]), "replace"), newline="")
    try:
        return [row for cells in csv.DictReader(lines) if "steps" in (row := _numbers(cells))]
    except csv.Error as error:
        raise ValueError(f"{path} is damaged: {error}") from None


def _series(rows: list[Row], *names: str) -> list[Any]:
    """The steps and the named values of the rows that have them all, thinned out if there are very many."""
    found = [tuple(row[name] for name in ("steps", *names)) for row in rows if row.keys() >= set(names)]
    return found[::-1][:: 1 + len(found) // _MOST_POINTS][::-1]


def _charts(rows: list[Row], yardstick: str) -> dict[str, Markup]:
    losses = dict.fromkeys(name for row in rows for name in row if name.endswith("_loss"))
    interval = _series(rows, "win_rate_low", "win_rate_high")
    wanted: list[tuple[str, str, dict[str, Any]]] = [
        (
            f"Win rate against {yardstick}, with its 95% interval",
            "win_rate",
            {"band": interval, "including": (0, 1), "label": percent},
        ),
        ("Mean score", "mean_score", {}),
        *((name.replace("_", " ").capitalize(), name, {}) for name in losses),
        ("Steps a second", "steps_per_second", {"including": (0,)}),
    ]
    return {title: curve(title, points, **style) for title, name, style in wanted if (points := _series(rows, name))}


def write_training_report(folder: str | os.PathLike[str], yardstick: str = "the yardstick") -> Path:
    """Write `report.html` in a run's folder. `yardstick` names the bot that the win rate was measured against."""
    folder = Path(folder)
    config, rows = folders.read_config(folder, "train"), _read_progress(folder / "progress.csv")
    options = config.pop("options", {})
    components = options.pop("components", None)
    return write_report(
        folder,
        "training.html",
        title=f"Training at {config.get('game')}",
        subtitle=describe(options, components),
        latest={name: value for row in rows for name, value in row.items()},
        charts=_charts(rows, yardstick),
        settings=config,
    )
