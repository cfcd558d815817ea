"""Bringing a run's folder back from a cluster, as it would be had it been trained at home."""

import csv
import io
import json
import shutil
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

from experiments import folders
from experiments.pages.templating import REPORT
from experiments.reports import write_training_report
from experiments.sweeps.plan import Plan, Setting
from tilecore.formats.commands import quoted
from tilecore.formats.files import write_atomically

Files = dict[str, bytes]
_HEADER_LENGTH = struct.Struct("<Q")


def collect(folder: Path, plan: Plan, setting: Setting) -> Files:
    """On the worker. The run has recorded its bots by their places here, and gets back the user's names for them."""
    own = {plan.typed[0], *setting.specs}
    places = zip((plan.game, *plan.specs), plan.typed, strict=True)
    names = {moved: typed for moved, typed in places if typed in own}

    def rename(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(rename, value))
        if isinstance(value, dict):
            return {key: rename(item) for key, item in value.items()}
        if not isinstance(value, str) or value in names:
            return names[value] if isinstance(value, str) else value
        for moved in sorted(names, key=len, reverse=True):  # It may be a command.
            value = value.replace(quoted(moved), quoted(names[moved]))
        return value.replace(plan.root, "")

    config = rename(folders.read_config(folder, "train"))
    folders.write_config(folder, "train", config | ({"depends_on": setting.depends_on} if setting.depends_on else {}))
    paths = (path for path in folder.iterdir() if path.is_file() and path.name[0] != "." and path.name != REPORT)
    renamers = {".csv": _rename_in_table, ".safetensors": _rename_in_checkpoint}
    return {
        path.name: renamers[path.suffix](path.read_bytes(), rename) if path.suffix in renamers else path.read_bytes()
        for path in paths
    }


def _rename_in_table(content: bytes, rename: Callable[[Any], Any]) -> bytes:
    rows = list(csv.reader(io.StringIO(content.decode(errors="surrogateescape"), newline="")))
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rename(rows))
    return text.getvalue().encode(errors="surrogateescape")


def _rename_in_checkpoint(content: bytes, rename: Callable[[Any], Any]) -> bytes:
    """A safetensors file is the length of a JSON header, the header, and arrays that are found from its end."""
    end = _HEADER_LENGTH.size + _HEADER_LENGTH.unpack_from(content)[0]
    header = json.dumps(rename(json.loads(content[_HEADER_LENGTH.size : end]))).encode()
    header += b" " * (-len(header) % 8)
    return _HEADER_LENGTH.pack(len(header)) + header + content[end:]


def deliver(folder: Path, files: Files) -> None:
    """At home. A finished run replaces any earlier attempt, and appears whole or not at all."""
    is_finished = folders.CONFIG in files
    target = folder.with_name(f".{folder.name}.arriving") if is_finished else folder
    target.mkdir(exist_ok=True)
    for name, content in files.items():
        write_atomically(target / Path(name).name, content)
    if is_finished:
        shutil.rmtree(folder, ignore_errors=True)
        target.rename(folder)
        write_training_report(folder)
