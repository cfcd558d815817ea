"""Users' bots and programs, each kept in a child process so that nothing it does can stall or end the event."""

import contextlib
import random
import sys
import traceback
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import agents
from agents.external.program import ProgramBot, ProgramFailure
from agents.specs import parse
from experiments.arena.event import Event, Work
from experiments.arena.workers import children
from experiments.arena.workers.children import Child
from tilecore import IllegalMove, State
from tilecore.compiled import compiled
from tilecore.loading import neighbours
from tilecore.state import history

_LONGEST_REASON = 400


class Fault(Exception):
    """A bot failed to move. The text is the reason for its forfeit."""


class BotProcess(ABC):
    """Stands in for a user's bot. Its process is kept between games, and started anew if it is lost."""

    @abstractmethod
    def reset(self, seed: int | None = None) -> None: ...

    @abstractmethod
    def prepare(self) -> None:
        """Do what comes before a move but is not thinking: start the process, and begin the game."""

    @abstractmethod
    def act(self, state: State) -> int: ...

    @abstractmethod
    def close(self) -> None: ...

    def source_files(self) -> list[Path]:
        """The user's own Python files that starting the bot has run, or that it may import later."""
        return []


def make_bot(event: Event, number: int) -> agents.Agent | BotProcess:
    """One of the event's bots. Only Tilelab's own code plays in this process."""
    spec = parse(event.specs[number])
    if spec.kind == "exec":
        return _Program(ProgramBot(spec.source, None, event.move_seconds))
    return _PythonProcess(event, number) if spec.runs_users_python else agents.make(event.specs[number])


class _Program(BotProcess):
    def __init__(self, bot: ProgramBot) -> None:
        self._bot = bot

    def reset(self, seed: int | None = None) -> None:
        self._bot.reset(seed)

    def prepare(self) -> None:
        try:
            self._bot.start()
        except ProgramFailure as failure:
            raise Fault(f"at start-up: {failure.reason}") from None

    def act(self, state: State) -> int:
        try:
            return self._bot.act(state)
        except ProgramFailure as failure:
            raise Fault(failure.reason) from None

    def close(self) -> None:
        self._bot.close()


class _PythonProcess(BotProcess):
    def __init__(self, event: Event, bot: int) -> None:
        self._event, self._bot = event, bot
        self._child: Child | None = None
        self._new_seed: int | None = None

    def reset(self, seed: int | None = None) -> None:
        self._new_seed = seed  # Passed on at the bot's first turn, when it can forfeit.

    def prepare(self) -> None:
        if self._child is None:
            self._child = Child(is_silent=True)
            with self._faults("at start-up: "):
                try:
                    self._child.create(_BotHost, self._event, self._bot, seconds=children.START_SECONDS)
                except ValueError:
                    self.close()
                    raise
        if self._new_seed is not None:
            seed, self._new_seed = self._new_seed, None
            with self._faults("in reset: "):
                self._call("reset", seed)

    def act(self, state: State) -> int:
        with self._faults():
            return self._call("act", state.position.tobytes(), history(state))

    def source_files(self) -> list[Path]:
        assert self._child is not None
        return self._child.call("source_files", seconds=children.START_SECONDS)

    def close(self) -> None:
        if self._child is not None:
            self._child.close()
            self._child = None

    def _call(self, method: str, *arguments: Any) -> Any:
        assert self._child is not None
        return self._child.call(method, *arguments, seconds=self._event.move_seconds)

    @contextlib.contextmanager
    def _faults(self, when: str = "") -> Iterator[None]:
        try:
            yield
        except (TimeoutError, ChildProcessError, ValueError) as error:
            if not isinstance(error, ValueError):
                self.close()
            raise Fault(" ".join(f"{when}{error}"[:_LONGEST_REASON].split())) from None


class Host:
    """The child's side: a process that holds the game, and can say which files it took."""

    def __init__(self, work: Work) -> None:
        self._own_packages = {name.partition(".")[0] for name in sys.modules}
        self.game = work.load_game()

    def source_files(self) -> list[Path]:
        files = neighbours.reserved_files()
        for name, module in list(sys.modules.items()):
            path = Path(getattr(module, "__dict__", {}).get("__file__") or "")
            is_users = name.partition(".")[0] not in self._own_packages
            if path.suffix == ".py" and is_users and not neighbours.is_installed(path):
                files += path.parent.rglob("*.py") if path.name == "__init__.py" else [path]
        return [path for path in files if path.is_file()]


class _BotHost(Host):
    def __init__(self, event: Event, bot: int) -> None:
        super().__init__(event)
        _seed_globals(0)
        self._bot = agents.make(event.specs[bot])
        with _as_reason() if parse(event.specs[bot]).kind == "user" else contextlib.nullcontext():
            self._bot.check(self.game)

    def reset(self, seed: int) -> None:
        _seed_globals(seed)
        with _as_reason():
            self._bot.reset(seed)

    def act(self, position: bytes, history: list[int]) -> int:
        state = State(self.game, np.frombuffer(bytearray(position), compiled(self.game).start.dtype), history)
        with _as_reason():
            return self._bot.act(state)


def _seed_globals(seed: int) -> None:
    """The process is the bot's alone, so even one that uses the global generators can repeat its games."""
    random.seed(seed)
    np.random.seed(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


@contextlib.contextmanager
def _as_reason() -> Iterator[None]:
    try:
        yield
    except IllegalMove as error:
        raise ValueError(f"illegal move: {error}") from None
    except BaseException as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(place.filename).name}, line {place.lineno}"
        raise ValueError(f"raised {type(error).__name__} ({where}): {error}") from None
