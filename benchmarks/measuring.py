"""Timing workloads against each other: pinned, warmed up and interleaved."""

import contextlib
import os
import platform
import re
import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from rich.console import Console
from rich.table import Table

from tilecore.parallel import available_cores

Workload: TypeAlias = Callable[[], float]
"""Does a little work, and returns how many moves, simulations or steps that was."""
LONG_TURN = 5
"""A trainer's turn is so many times `--seconds`, since one update can take a second."""


@contextlib.contextmanager
def one_core() -> Iterator[bool]:
    """Pin this thread, and the threads that it starts, to one core. Gives False where the system cannot."""
    if not hasattr(os, "sched_setaffinity"):
        yield False
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield True
    finally:
        os.sched_setaffinity(0, cores)


def rate(workload: Workload, seconds: float) -> float:
    began, work = time.perf_counter(), workload()
    while (elapsed := time.perf_counter() - began) < seconds:
        work += workload()
    return work / elapsed


def interleave(workloads: Mapping[str, Workload], rounds: int, seconds: float) -> dict[str, list[float]]:
    """Each workload's rate in each round. Taking turns lets a slow spell of the machine hit them all alike."""
    for workload in workloads.values():
        workload()
        rate(workload, seconds)
    turns = [{name: rate(workload, seconds) for name, workload in workloads.items()} for _ in range(rounds)]
    return {name: [turn[name] for turn in turns] for name in workloads}


def spread(samples: Sequence[float]) -> dict[str, float]:
    return {"median": statistics.median(samples), "low": min(samples), "high": max(samples)}


def machine() -> dict[str, Any]:
    processor = platform.processor()
    with contextlib.suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    return {
        "processor": processor,
        "cores": available_cores(),
        "system": platform.system(),
        "python": platform.python_version(),
    }


def show(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    table = Table(*header, title=title, title_justify="left")
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, emoji=False)
    console.width = max(console.width, 160) if not console.is_terminal else console.width
    console.print(table)
