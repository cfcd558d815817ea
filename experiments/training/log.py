"""A run's log: `progress.csv` and TensorBoard events."""

import csv
import io
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from experiments.folders import unless_held_open
from tilecore.formats.files import write_atomically

PROGRESS_FILE = "progress.csv"


class Log:
    """Appends rows. A resumed run first drops those past its checkpoint, since it will play them again."""

    def __init__(self, folder: Path, steps: int) -> None:
        self._path = folder / PROGRESS_FILE
        self._events = SummaryWriter(folder, purge_step=steps + 1)
        self._rows: list[dict[str, object]] = []
        self._is_written = True
        if self._path.exists():
            with self._path.open(newline="", encoding="utf-8-sig") as file:
                try:
                    self._rows = [dict(row) for row in csv.DictReader(file) if float(row["steps"]) <= steps]
                except (KeyError, TypeError, ValueError, csv.Error) as error:
                    raise ValueError(f"{self._path} is damaged ({error}): mend it or move it away") from None

    def add(self, row: dict[str, float]) -> None:
        self._rows.append({name: value if isinstance(value, int) else f"{value:.6g}" for name, value in row.items()})
        self._write()
        for name, value in row.items():
            if name != "steps":
                self._events.add_scalar(name, value, int(row["steps"]))
        self._events.flush()

    def close(self) -> None:
        if not self._is_written:
            self._write()
        self._events.close()

    def _write(self) -> None:
        text = io.StringIO()
        writer = csv.DictWriter(text, list({**self._rows[-1], **self._rows[0]}), lineterminator="\n")
        writer.writeheader()
        writer.writerows(self._rows)
        with unless_held_open():
            self._is_written = False
            write_atomically(self._path, text.getvalue().encode())
            self._is_written = True
