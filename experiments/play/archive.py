"""The file that a person's games are added to."""

import os
from pathlib import Path

from tilecore import Record, read_records
from tilecore.files import encoding_of


class Archive:
    """It only ever grows. A file that holds anything but records is refused before the game starts."""

    def __init__(self, path: Path) -> None:
        self.path = path
        nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
        if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
            raise ValueError(f"--out {path} is not a file that can be written")
        if nearest == path:
            next(read_records(path), None)
            with path.open("rb") as file:
                if not encoding_of(file.read(4)).startswith("utf-8"):
                    raise ValueError(f"--out {path} is not in UTF-8, so records cannot be added to it")

    def add(self, record: Record) -> int:
        """Append a record, and return its number in the file."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a+b") as file:
            file.seek(0)
            earlier, line = 0, b"\n"
            for line in file:
                earlier += bool(line.strip())
            file.write(b"\n" * (not line.endswith(b"\n")) + record.to_json().encode() + b"\n")
        return earlier + 1
