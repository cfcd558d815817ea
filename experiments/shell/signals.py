"""Requests to stop: Ctrl-C, a scheduler's SIGTERM, and the SIGHUP of a terminal that closes."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

_ENDINGS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


@contextlib.contextmanager
def _handling(numbers: list[signal.Signals], handler: Callable[..., object]) -> Iterator[None]:
    may_handle = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in numbers if may_handle}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


@contextlib.contextmanager
def endings_as_ctrl_c() -> Iterator[None]:
    """A signal that would end the process on the spot raises `KeyboardInterrupt`."""
    fatal = [number for number in _ENDINGS if signal.getsignal(number) == signal.SIG_DFL]
    with _handling(fatal, signal.default_int_handler):
        yield


@contextlib.contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """The first request to stop only sets an event, so that the work in hand can finish."""
    asked = threading.Event()

    def note(number: int, frame: object) -> None:
        if asked.is_set() and number in (signal.SIGINT, signal.SIGTERM):  # A terminal hangs up twice.
            raise KeyboardInterrupt
        asked.set()

    heeded = [number for number in _ENDINGS if signal.getsignal(number) != signal.SIG_IGN]  # `nohup` ignores one.
    with _handling([signal.SIGINT, *heeded], note):
        yield asked
