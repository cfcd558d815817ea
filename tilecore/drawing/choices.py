"""`Choice`: how a move is offered to a person who plays by clicking."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Choice:
    """A legal move, or with `then` a step towards one of several."""

    name: str
    """The move's text, or what to call the step."""
    box: tuple[float, float, float, float] | None = None
    """Where to click, as x, y, width and height in the picture's units. Without one it is a button."""
    note: str = ""
    """A word or two to show with it, such as a price."""
    preview: str = ""
    """SVG elements laid over the picture while the move is pointed at, or the step is chosen."""
    then: Sequence["Choice"] = ()
    """The moves that the step offers. One step is chosen at a time, and the first to begin with."""
