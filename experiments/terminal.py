"""What `replay` and `play` print in a terminal, and how they ask."""

from collections.abc import Sequence

from tilecore import State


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
