"""The file that a person's games are added to."""

import json
import os
from pathlib import Path

import filelock

from experiments.arena.games_file import GAMES
from experiments.folders import CONFIG
from tilecore import Record, read_records


class Archive:
    """It only ever grows. A file that holds anything but records is refused before the game starts."""

    def __init__(self, path: Path) -> None:
        self.path = path
        nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
        if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
            raise ValueError(f"--out {path} is not a file that can be written")
        if path.resolve().name == GAMES and path.resolve().with_name(CONFIG).exists():
            raise ValueError(f"--out {path} belongs to a tournament, which could not be read with other games in it")
        if nearest == path:
            for _ in read_records(path):  # A game added after a damaged line could not be read back.
                pass
            with path.open("rb") as file:
                if not json.detect_encoding(file.read(4)).startswith("utf-8"):
                    raise ValueError(f"--out {path} is not in UTF-8, so records cannot be added to it")

    def add(self, record: Record) -> int:
        """Append a record, and return its number in the file."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.path.with_name(f".{self.path.name}.lock"))
        with lock:
            content = self.path.read_bytes() if self.path.exists() else b""
            line_break = b"\n" * (content[-1:] not in b"\n")
            try:
                with self.path.open("ab") as file:
                    file.write(line_break + record.to_json().encode() + b"\n")
            except OSError:
                os.truncate(self.path, len(content))  # Half a line would hide every game after it.
                raise
        return 1 + sum(bool(line.strip()) for line in content.splitlines())
