"""The folder that a run or a tournament writes its results in."""

import contextlib
import itertools
import json
import sys
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import filelock

from tilecore.checks import brief
from tilecore.formats.files import write_atomically
from tilecore.options import plain

CONFIG = "config.json"
FORMAT = 1
_LOCK = ".lock"
_RUNS = Path("runs")
_MAX_CONFIG_BYTES = 4_000_000


@contextlib.contextmanager
def claim(out: str | Path | None, label: str, results: Collection[str], *, resume: bool) -> Iterator[Path]:
    """The folder to write in, made and locked. One that holds any of the `results` is only ever resumed.

    If the command ends before it writes a configuration, all is left as it was found.
    """
    if out is None and resume:
        raise ValueError("--resume needs --out, the folder to go on with")
    place = _RUNS if out is None else Path(out)
    if place.exists() and not place.is_dir():
        raise ValueError(f"{place} is a file, not a folder: choose another --out")
    made = [path for path in (place, *place.parents) if not path.exists()]
    place.mkdir(parents=True, exist_ok=True)
    folder = _new_folder(label) if out is None else place
    lock = filelock.FileLock(folder / _LOCK)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(f"another command is running in {folder}: let it end, or choose another --out") from None
    try:
        _check_contents(folder, results, resume=resume)
        yield folder
    finally:
        lock.release()
        if not (folder / CONFIG).exists():
            with contextlib.suppress(OSError):  # A folder that is not empty stays.
                (folder / _LOCK).unlink(missing_ok=True)
                for path in [folder] * (out is None) + made:
                    path.rmdir()


def _new_folder(label: str) -> Path:
    """Of several commands that start in one second, only one can create a folder of a given name."""
    stem = f"{label.rpartition(':')[2]}-{time.strftime('%Y%m%d-%H%M%S')}"
    folder, numbers = _RUNS / stem, itertools.count(2)
    while True:
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            folder = _RUNS / f"{stem}-{next(numbers)}"
        else:
            return folder


def _check_contents(folder: Path, results: Collection[str], *, resume: bool) -> None:
    # A full disk can leave an empty file, which is no result.
    held = [name for name in (CONFIG, *results) if (folder / name).exists() and (folder / name).stat().st_size]
    if resume and CONFIG not in held:
        raise ValueError(f"nothing to resume: {folder} has no {CONFIG}")
    if held and not resume:
        advice = "add --resume to go on with them, or " * (CONFIG in held)
        raise ValueError(f"{folder} already holds results ({held[0]}): {advice}choose another --out")


@contextlib.contextmanager
def unless_held_open() -> Iterator[None]:
    """Go on past a file that cannot be replaced for now, as on Windows while a spreadsheet shows it."""
    try:
        yield
    except PermissionError as error:
        print(f"warning: {error}. It is out of date: close any program that has it open", file=sys.stderr)


def discard(folder: Path, *names: str) -> None:
    """Remove summaries that further work has put out of date."""
    for name in names:
        with unless_held_open():
            (folder / name).unlink(missing_ok=True)


def write_config(folder: Path, command: str, config: dict[str, Any]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    text = json.dumps({"format": FORMAT, "command": command, **plain(config)}, indent=2, default=str)
    write_atomically(folder / CONFIG, text.encode() + b"\n")


def read_config(folder: Path, command: str) -> dict[str, Any]:
    path = folder / CONFIG
    if not path.is_file():
        raise ValueError(f"{folder} is not a folder that `{command}` wrote: it has no {CONFIG}")
    with path.open("rb") as file:
        content = file.read(_MAX_CONFIG_BYTES)
    try:
        config = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    if not isinstance(config, dict) or config.pop("command", None) != command:
        raise ValueError(f"{path} was not written by `{command}`")
    if (found := config.pop("format", None)) != FORMAT:
        raise ValueError(f"{path} has format {brief(found)}, and this version of Tilelab reads {FORMAT}: upgrade it")
    return config


def check_unchanged(folder: Path, saved: dict[str, Any], asked: dict[str, Any]) -> None:
    """Refuse to resume with settings other than those that the folder was started with."""
    for key, value in json.loads(json.dumps(plain(asked), default=str)).items():
        if plain(saved.get(key)) != value:
            raise ValueError(
                f"cannot resume {folder}: it has {key} = {brief(saved.get(key))}, not {brief(value)}. "
                "Repeat the flags that it was started with"
            )


def text_cell(text: str) -> str:
    """A cell of a CSV file that no spreadsheet takes for a formula, or for the end of a row."""
    cell = f"'{text}" if text.lstrip(" ").startswith(tuple("=+-@\t\r")) else text
    return cell.replace("\r", "\\r")  # Before Python 3.13, `csv` does not quote it.
