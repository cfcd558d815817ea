"""The file that `--out` names: which may be written, and the table of decisions."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from experiments.arena.results import STANDINGS
from experiments.folders import CONFIG, text_cell
from experiments.pages.templating import REPORT
from experiments.review.decisions import Decision
from experiments.review.pages import TITLE
from experiments.shell.terminal import printable

PAGE, TABLE = ".html", ".csv"
_COLUMNS = ("record", "index", "seat", "bot", "move", "best", "win_chance", "loss", "margin_loss")
_HEAD_BYTES = 1000


def table(decisions: Iterable[Decision]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_COLUMNS)
    for one in decisions:
        words = (text_cell(printable(word)) for word in (one.bot, one.move, one.best))
        figures = (f"{figure:z.6f}" for figure in (one.win_chance, one.loss, one.margin_loss))
        writer.writerow([one.record, one.place, one.seat, *words, *figures])
    return text.getvalue().encode()


def _is_a_review(path: Path) -> bool:
    """Whether a file is one that this command wrote, or is empty."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if path.suffix.lower() == TABLE:
        return not head or head.startswith(table([]))
    return not head or f"<title>{TITLE}".encode() in head.partition(b"<style>")[0]


def check_out(out: Path, source: Path) -> None:
    if out.suffix.lower() not in (PAGE, TABLE):
        raise ValueError(f"--out {out} must end in {PAGE} or {TABLE}")
    if out.is_dir():
        raise ValueError(f"--out {out} is a folder, not a file")
    if out.resolve() == source.resolve():
        raise ValueError(f"--out {out} would overwrite the file to review")
    if out.name.lower() in (REPORT, STANDINGS) and out.with_name(CONFIG).exists():
        raise ValueError(f"--out {out} would overwrite one of the folder's results: choose another name")
    if out.exists() and not (out.is_file() and _is_a_review(out)):
        raise ValueError(f"--out {out} would overwrite a file that is not a review: choose another name, or delete it")
    if not (folder := next(path for path in out.absolute().parents if path.exists())).is_dir():
        raise ValueError(f"--out {out} cannot be written: {folder} is a file, not a folder")
