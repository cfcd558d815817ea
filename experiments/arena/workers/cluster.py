"""A Dask cluster as an executor. Only `--scheduler` imports this module."""

import contextlib
import functools
import importlib.metadata
import logging
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from experiments.arena.referee import Played
from experiments.arena.workers.bundle import Bundle
from experiments.arena.workers.executors import Referees
from tilecore.checks import optional_import

distributed: Any = optional_import("distributed", "cluster")

CONNECT_SECONDS = 10
_CENSUS_SECONDS = 2.0


class _EventPlugin(distributed.WorkerPlugin):
    """An event's place on one worker. Dask sets it up on every worker, even one that joins late."""

    def __init__(self, bundle: Bundle) -> None:
        self._luggage = bundle
        self._version = importlib.metadata.version("tilelab")

    def setup(self, worker: Any) -> None:
        if (version := importlib.metadata.version("tilelab")) != self._version:
            raise ValueError(f"the worker {worker.address} has Tilelab {version}, not {self._version}")
        self._folder = tempfile.TemporaryDirectory(prefix="tilelab-", dir=worker.local_directory)
        self.referees = Referees(*self._luggage.unpack(Path(self._folder.name)))

    def teardown(self, worker: Any) -> None:
        if hasattr(self, "referees"):
            self.referees.close()
            self._folder.cleanup()


def play_unit(plugin: str, first: int, stop: int) -> Played:
    return distributed.get_worker().plugins[plugin].referees.play(range(first, stop))


class Cluster:
    unit_seconds = 1.0

    def __init__(self, address: str, bundle: Bundle) -> None:
        self._address, self._plugin = address, f"tilelab-{uuid.uuid4().hex}"
        self._threads, self._next_census = 0, 0.0
        try:
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ConnectionError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        try:
            self._client.register_plugin(_EventPlugin(bundle), name=self._plugin)
        except Exception as error:
            self.close()
            raise ValueError(f"the cluster at {address} cannot take the event: {error}") from error

    def workers(self) -> int:
        """The threads of all workers, each of which plays one unit at a time."""
        if time.monotonic() > self._next_census:
            with self._losses():
                self._threads = sum(self._client.nthreads().values())
            self._next_census = time.monotonic() + _CENSUS_SECONDS
        return self._threads

    def capacity(self) -> int:
        return max(1, self.workers())

    def submit(self, numbers: range) -> Callable[[], Played]:
        with self._losses():
            future = self._client.submit(play_unit, self._plugin, numbers.start, numbers.stop, pure=False)
        return functools.partial(self._wait, future)

    def close(self) -> None:
        with contextlib.suppress(Exception):  # The scheduler may be gone, and then so is the plugin.
            if self._client.status == "running":
                self._client.cancel([distributed.Future(key, self._client) for key in self._client.futures])
                self._client.unregister_worker_plugin(self._plugin)
        with distributed.utils.silence_logging_cmgr(logging.CRITICAL):  # Cutting short a reconnection logs a trace.
            self._client.close()

    def _wait(self, future: Any) -> Played:
        with self._losses():
            return future.result()

    @contextlib.contextmanager
    def _losses(self) -> Iterator[None]:
        try:
            yield
        except (CancelledError, distributed.KilledWorker, distributed.comm.CommClosedError) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            raise ConnectionError(f"the cluster at {self._address} lost the work: {cause}") from None
