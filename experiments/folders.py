"""The folder that a run or a tournament writes its results in."""

import itertools
import json
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any

from tilecore.checks import brief
from tilecore.files import encoding_of, write_atomically

CONFIG = "config.json"
FORMAT = 1
_MAX_CONFIG_BYTES = 4_000_000


def choose_folder(out: str | Path | None, label: str, results: Collection[str], *, resume: bool) -> Path:
    """The folder to write in, not yet made. One that holds any of the `results` is only ever resumed."""
    if out is None:
        if resume:
            raise ValueError("--resume needs --out, the folder to go on with")
        stem = f"{label.rpartition(':')[2]}-{time.strftime('%Y%m%d-%H%M%S')}"
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        return next(folder for name in names if not (folder := Path("runs", name)).exists())
    folder = Path(out)
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"--out {folder} is a file, not a folder")
    holds_results = any((folder / name).exists() for name in (CONFIG, *results))
    if holds_results and not resume:
        raise ValueError(f"{folder} already holds results: add --resume to go on with them, or choose another --out")
    if resume and not (folder / CONFIG).exists():
        raise ValueError(f"nothing to resume: {folder} has no {CONFIG}")
    return folder


def write_config(folder: Path, command: str, config: dict[str, Any]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    text = json.dumps({"format": FORMAT, "command": command, **config}, indent=2, default=str)
    write_atomically(folder / CONFIG, text.encode() + b"\n")


def read_config(folder: Path, command: str) -> dict[str, Any]:
    path = folder / CONFIG
    if not path.is_file():
        raise ValueError(f"{folder} is not a folder that `{command}` wrote: it has no {CONFIG}")
    with path.open("rb") as file:
        content = file.read(_MAX_CONFIG_BYTES)
    try:
        config = json.loads(content.decode(encoding_of(content[:4])))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    if not isinstance(config, dict) or config.pop("command", None) != command:
        raise ValueError(f"{path} was not written by `{command}`")
    if (found := config.pop("format", None)) != FORMAT:
        raise ValueError(f"{path} has format {brief(found)}, and this version of Tilelab reads {FORMAT}: upgrade it")
    return config


def check_unchanged(folder: Path, saved: dict[str, Any], asked: dict[str, Any]) -> None:
    """Refuse to resume with settings other than those that the folder was started with."""
    for key, value in json.loads(json.dumps(asked, default=str)).items():
        if saved.get(key) != value:
            raise ValueError(
                f"cannot resume {folder}: it has {key} = {brief(saved.get(key))}, not {brief(value)}. "
                "Repeat the flags that it was started with"
            )
