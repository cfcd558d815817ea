"""The files that travel with an event to a machine that shares no disk with this one."""

import dataclasses
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from agents.specs import relocated
from experiments.arena.event import Event
from experiments.arena.workers import children
from experiments.arena.workers.bot_process import Host
from experiments.arena.workers.children import Child, Home
from experiments.games import BUILT_IN

MAX_BYTES = 500_000_000
_ROOT = "<bundle>"


@dataclass(frozen=True)
class Bundle:
    """Files by their path from this machine's root. Unpacked under a folder, they lie to each other as here."""

    event: Event
    """Its specs have a mark where that folder belongs."""
    files: dict[str, bytes]
    folder: str
    import_path: list[str]

    @classmethod
    def pack(cls, event: Event, bot_sources: Iterable[Path]) -> "Bundle":
        paths = {*bot_sources, *_game_sources(event)}

        def take(path: Path) -> str:
            paths.add(path)
            return f"{_ROOT}/{_from_root(path)}"

        source, _, class_name = event.game.rpartition(":")
        game = f"{take(Path(source).resolve())}:{class_name}" if source.endswith(".py") else event.game
        event = dataclasses.replace(event, game=game, specs=tuple(relocated(spec, take) for spec in event.specs))
        if (size := sum(path.stat().st_size for path in paths)) > MAX_BYTES:
            raise ValueError(f"the bots' files come to {size:,} bytes, and the limit for a cluster is {MAX_BYTES:,}")
        here = Home.here()
        files = {_from_root(path): path.read_bytes() for path in paths}
        return cls(event, files, _from_root(here.folder), [_from_root(entry) for entry in here.import_path])

    def unpack(self, root: Path) -> tuple[Event, Home]:
        for name, content in self.files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
            (root / name).chmod(0o700)  # It may be a bot's program.
        (root / self.folder).mkdir(parents=True, exist_ok=True)
        game, *specs = (text.replace(_ROOT, str(root)) for text in (self.event.game, *self.event.specs))
        import_path = [*(root / entry for entry in self.import_path), *(Path(entry).absolute() for entry in sys.path)]
        return dataclasses.replace(self.event, game=game, specs=tuple(specs)), Home(root / self.folder, import_path)


def _from_root(path: Path) -> str:
    path = Path(os.path.abspath(path))  # noqa: PTH100  (it drops `..` and, unlike `resolve`, keeps links' names)
    return path.relative_to(path.anchor).as_posix()


def _game_sources(event: Event) -> list[Path]:
    """The files of a user's game, which only a fresh process can tell from all else that is imported here."""
    if event.game in BUILT_IN:
        return []
    child = Child(is_silent=True)
    try:
        child.create(Host, event, seconds=children.START_SECONDS)
        return child.call("source_files")
    finally:
        child.close()
