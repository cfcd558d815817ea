"""Sharing out games in units of work, and the executors on this machine that play them."""

import functools
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from experiments.arena.event import Event
from experiments.arena.referee import Played, Referee
from experiments.arena.workers.children import Child, Home

MAX_WORKERS = 256
_MAX_UNIT_GAMES = 1000
_UNITS_A_WORKER = 3  # Enough that a worker need not wait while an earlier unit is finished.
_LOCAL_UNIT_SECONDS = 0.2


class Executor(Protocol):
    """Somewhere to play games."""

    unit_seconds: float
    """How long a unit should take: long enough to repay sending it, and no longer."""

    def capacity(self) -> int:
        """How many units it plays at once."""

    def submit(self, numbers: range) -> Callable[[], Played]:
        """Start a unit, and return a function that waits for it."""

    def close(self) -> None: ...


def play_in_order(executor: Executor, numbers: range) -> Iterator[Played]:
    """Play the games and give them in order. Units begin as single games, and grow if games are quick."""
    waiting: deque[Callable[[], Played]] = deque()
    size, games, seconds = 1, 0, 0.0
    while numbers or waiting:
        capacity = executor.capacity()
        while numbers and len(waiting) < capacity * _UNITS_A_WORKER:
            count = max(1, min(size, len(numbers) // capacity))
            waiting.append(executor.submit(numbers[:count]))
            numbers = numbers[count:]
        played = waiting.popleft()()
        games, seconds = games + len(played.records), seconds + played.seconds
        size = min(int(executor.unit_seconds * games / seconds), games, _MAX_UNIT_GAMES)
        yield played


class ThisProcess:
    """A single worker needs no process of its own."""

    unit_seconds = _LOCAL_UNIT_SECONDS

    def __init__(self, referee: Referee) -> None:
        self._referee = referee

    def capacity(self) -> int:
        return 1

    def submit(self, numbers: range) -> Callable[[], Played]:
        return functools.partial(self._referee.play, numbers)

    def close(self) -> None:
        self._referee.close()


class Referees:
    """A referee in a child process for each thread that calls `play`."""

    def __init__(self, event: Event, home: Home) -> None:
        self._event, self._home = event, home
        self._children: dict[threading.Thread, Child] = {}
        self._lock, self._is_closed = threading.Lock(), False

    def play(self, numbers: range) -> Played:
        try:
            return self._play(numbers)
        except ChildProcessError:  # It may have been killed from outside, and the games can simply be played again.
            try:
                return self._play(numbers)
            except ChildProcessError as error:
                raise ChildProcessError(f"a worker {error}, twice over") from None

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            children = list(self._children.values())
        with ThreadPoolExecutor(MAX_WORKERS) as closers:
            closers.map(Child.close, children)

    def _play(self, numbers: range) -> Played:
        thread = threading.current_thread()
        with self._lock:
            if self._is_closed:
                raise ChildProcessError("was stopped")
            if is_new := thread not in self._children:
                self._children[thread] = Child(self._home)
            child = self._children[thread]
        try:
            if is_new:
                child.create(Referee, self._event)
            return child.call("play", numbers)
        except (ChildProcessError, ValueError):
            with self._lock:
                del self._children[thread]
            child.close()
            raise


class LocalWorkers:
    unit_seconds = _LOCAL_UNIT_SECONDS

    def __init__(self, event: Event, count: int) -> None:
        self._count = count
        self._referees = Referees(event, Home.here())
        self._threads = ThreadPoolExecutor(count)

    def capacity(self) -> int:
        return self._count

    def submit(self, numbers: range) -> Callable[[], Played]:
        return self._threads.submit(self._referees.play, numbers).result

    def close(self) -> None:
        self._referees.close()
        self._threads.shutdown(cancel_futures=True)
