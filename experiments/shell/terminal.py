"""What the commands print in a terminal, and how they ask."""

import contextlib
import io
import sys
from collections.abc import Iterator, Sequence

from tilecore import State


@contextlib.contextmanager
def any_encoding() -> Iterator[None]:
    """Print an escape, and not an error, for a character that the output's encoding lacks."""
    before = {stream: stream.errors for stream in (sys.stdout, sys.stderr) if isinstance(stream, io.TextIOWrapper)}
    for stream in before:
        stream.reconfigure(errors="backslashreplace")
    try:
        yield
    finally:
        for stream, errors in before.items():
            stream.reconfigure(errors=errors)


def printable(words: str) -> str:
    """Control characters in a name are shown, not obeyed."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in words)


def say(line: str) -> None:
    print(printable(line))


def say_scores(state: State, names: Sequence[str]) -> None:
    for seat, (name, total) in enumerate(zip(names, state.scores(), strict=True)):
        parts = "; ".join(f"{part}: {points}" for part, points in state.game.explain_score(state, seat).items())
        say(f"Seat {seat}, {name}: {total}" + (f" ({parts})" if parts else ""))


def ask(prompt: str) -> str | None:
    """What is typed next, or `None` at the end of the input."""
    try:
        return input(prompt)
    except EOFError:
        print()
        return None
    except UnicodeDecodeError:
        return "?"
