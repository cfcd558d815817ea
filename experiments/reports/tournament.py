"""The report of a tournament."""

import os
from pathlib import Path
from typing import Any

from experiments.arena.results import Results, read_results
from experiments.pages.positions import replay_data
from experiments.pages.templating import describe, write_report
from experiments.reports.axes import percent
from experiments.reports.charts import Strips
from tilecore import Record


def _samples(results: Results) -> list[dict[str, Any]]:
    """Each sample game once, with all the reasons for showing it."""
    reasons: dict[str, tuple[Record, list[str]]] = {}
    for reason, record in results.samples.items():
        reasons.setdefault(record.to_json(), (record, []))[1].append(reason)
    samples = []
    for record, labels in reasons.values():
        sample = {"label": " and ".join(labels).capitalize(), "record": record, "replay": None}
        try:
            sample["replay"] = replay_data(record, opens_at_end=True)
        except ValueError as error:  # The figures stand without it, as when a user's game is not imported.
            sample["problem"] = str(error)
        samples.append(sample)
    return samples


def write_tournament_report(results: Results | str | os.PathLike[str]) -> Path:
    """Write `report.html` in a tournament's folder, given its results or the folder."""
    if not isinstance(results, Results):
        results = read_results(results)
    config, scores = results.config, [score for row in results.standings for score in row.scores]
    return write_report(
        results.folder,
        "tournament.html",
        title=f"Tournament at {config['game']}",
        subtitle=describe(config["rules"], config.get("components")),
        results=results,
        elo_strips=Strips([0, *(bound for row in results.standings for bound in row.elo)], "{:z.0f}".format),
        score_strips=Strips([min(scores) - 0.5, max(scores) + 0.5]),
        score_span=max(scores) - min(scores) + 1,
        seat_strips=Strips(
            [1 / len(results.seats), *(bound for seat in results.seats for bound in seat.win_share)], percent
        ),
        samples=_samples(results),
    )
