"""A Dask cluster as a pool of workers. Only `--scheduler` imports this module."""

import contextlib
import importlib.metadata
import logging
import tempfile
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from experiments.arena.referee import Referee
from experiments.arena.workers.bundle import Bundle
from experiments.arena.workers.executors import Call, Children, Factory, Pool
from tilecore.checks import optional_import

distributed: Any = optional_import("distributed", "cluster")

CONNECT_SECONDS = 10
_CENSUS_SECONDS = 2.0


class _WorkPlugin(distributed.WorkerPlugin):
    """A tournament's or a sweep's place on one worker. Dask sets it up on every worker, even one that joins late."""

    def __init__(self, bundle: Bundle[Any], factory: Factory) -> None:
        self._bundle, self._factory = bundle, factory
        self._version = importlib.metadata.version("tilelab")

    def setup(self, worker: Any) -> None:
        if (version := importlib.metadata.version("tilelab")) != self._version:
            raise ValueError(f"the worker {worker.address} has Tilelab {version}, not {self._version}")
        self._folder = tempfile.TemporaryDirectory(prefix="tilelab-", dir=worker.local_directory)
        self.children = Children(self._factory, *self._bundle.unpack(Path(self._folder.name)))

    def teardown(self, worker: Any) -> None:
        if hasattr(self, "children"):
            self.children.close()
            self._folder.cleanup()


def answer(plugin: str, method: str, argument: Any, is_last: bool) -> Any:
    return distributed.get_worker().plugins[plugin].children.call(Call(method, argument, is_last))


class Cluster(Pool):
    unit_seconds = 1.0

    def __init__(self, address: str, bundle: Bundle[Any], factory: Factory = Referee) -> None:
        self._address, self._plugin = address, f"tilelab-{uuid.uuid4().hex}"
        self._threads, self._next_census = 0, 0.0
        try:
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ConnectionError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        try:
            self._client.register_plugin(_WorkPlugin(bundle, factory), name=self._plugin)
        except Exception as error:
            self.close()
            raise ValueError(f"the cluster at {address} cannot take the work: {error}") from error

    def workers(self) -> int:
        """The threads of all workers, each of which answers one call at a time."""
        if time.monotonic() > self._next_census:
            with self._losses():
                self._threads = sum(self._client.nthreads().values())
            self._next_census = time.monotonic() + _CENSUS_SECONDS
        return self._threads

    def capacity(self) -> int:
        return max(1, self.workers())

    def start(self, call: Call) -> Any:
        with self._losses():
            return self._client.submit(answer, self._plugin, *call, pure=False)

    def close(self) -> None:
        with contextlib.suppress(Exception):  # The scheduler may be gone, and then so is the plugin.
            if self._client.status == "running":
                self._client.cancel([distributed.Future(key, self._client) for key in self._client.futures])
                self._client.unregister_worker_plugin(self._plugin)
        with distributed.utils.silence_logging_cmgr(logging.CRITICAL):  # Cutting short a reconnection logs a trace.
            self._client.close()

    def wait(self, future: Any) -> Any:
        with self._losses():
            return future.result()

    @contextlib.contextmanager
    def _losses(self) -> Iterator[None]:
        try:
            yield
        except (CancelledError, distributed.KilledWorker, distributed.comm.CommClosedError) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            kind = ChildProcessError if isinstance(error, distributed.KilledWorker) else ConnectionError
            raise kind(f"the cluster at {self._address} lost the work: {cause}") from None
