"""Writing a comparison's files, and showing it on the terminal."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from experiments import folders
from experiments.folders import text_cell
from experiments.pages.templating import REPORT
from experiments.reports.comparison import FIGURE, write_comparison_report
from experiments.shell.terminal import printable
from experiments.sweeps import wording
from experiments.sweeps.results import Comparison, Difference, Level, Point, Summary
from tilecore.formats.files import write_atomically

_COLUMNS = {
    "summary": Summary._fields,
    "differences": Difference._fields,
    "curves": Point._fields,
    "levels": Level._fields,
}
FILES = (*(f"{name}.csv" for name in _COLUMNS), FIGURE, REPORT)
_WIDTH_OF_A_LOG = 1000


def write(comparison: Comparison) -> None:
    results = comparison.results
    for name, columns in _COLUMNS.items():
        with folders.unless_held_open():
            _write_table(results.folder / f"{name}.csv", columns, getattr(results, name))
    with folders.unless_held_open():
        write_comparison_report(comparison)


def _write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *(map(_cell, row) for row in rows)])
    write_atomically(path, text.getvalue().encode(errors="backslashreplace"))


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return text_cell(value)
    return f"{value:z.6f}" if isinstance(value, float) else value


def show(comparison: Comparison) -> None:
    results, console = comparison.results, Console()
    if not (console.is_terminal or console.is_jupyter):
        console.width = _WIDTH_OF_A_LOG
    levels = {row[:2]: wording.steps_to_level(row) for row in results.levels}
    finals = [
        (*row[:3], f"{row.win_rate:.1%} {wording.bounds(row.low, row.high)}", levels.get(row[:2], ""))
        for row in results.summary
    ]
    differences = [
        (*row[:3], f"{100 * row.difference:+z.1f} {wording.bounds(row.low, row.high, '+')}", comparison.verdict(row))
        for row in results.differences
    ]
    to_level = f"steps to {100 * comparison.level:g}%"
    _print_table(console, "Final win rates", ("setting", "opponent", "seeds", "win rate", to_level), finals)
    _print_table(console, "Differences", ("setting", "minus", "opponent", "points", "verdict"), differences)
    for line in (wording.on_intervals(comparison.failure_rate), *results.warnings, f"Results are in {results.folder}"):
        console.print(Text(printable(line)), soft_wrap=True)


def _print_table(console: Console, title: str, headings: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    columns = (Column(heading, overflow="fold") for heading in headings)
    table = Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD, collapse_padding=True)
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    if rows:
        console.print(table)
