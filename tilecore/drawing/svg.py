"""Writing SVG as text.

Nothing here makes an id, a class or a style sheet, so any number of pictures can share a page.
Each part of a group is on a line of its own, which lets a replay store a repeated line once.
"""

import html
from typing import NamedTuple

INK, FADED_INK, PAPER = "#22313b", "#66757f", "#ffffff"
_FONT = "Helvetica, Arial, sans-serif"


class Box(NamedTuple):
    """A rectangle in a picture's own units, from its top left corner."""

    x: float
    y: float
    width: float
    height: float

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def inset(self, margin: float) -> "Box":
        return Box(self.x + margin, self.y + margin, self.width - 2 * margin, self.height - 2 * margin)

    def part(self, x: float, y: float, width: float, height: float) -> "Box":
        """A rectangle measured from this one's corner."""
        return Box(self.x + x, self.y + y, width, height)


def number(value: float) -> str:
    return f"{round(value, 2):g}"


def element(tag: str, content: str = "", /, **attributes: str | float) -> str:
    """One element. `content` is markup, and `stroke_width` stands for `stroke-width`."""
    written = "".join(
        f' {key.replace("_", "-")}="{html.escape(value) if isinstance(value, str) else number(value)}"'
        for key, value in attributes.items()
    )
    return f"<{tag}{written}>{content}</{tag}>" if content else f"<{tag}{written}/>"


def group(*parts: str, **attributes: str | float) -> str:
    return element("g", _lines(parts), **attributes) if any(parts) else ""


def at(x: float, y: float, *parts: str, scale: float = 1, turn: float = 0, **attributes: str | float) -> str:
    """Parts that were drawn round the origin, moved to a point. `turn` is in degrees, clockwise."""
    transform = f"translate({number(x)} {number(y)})"
    transform += f" rotate({number(turn)})" * bool(turn) + f" scale({number(scale)})" * (scale != 1)
    return group(*parts, transform=transform, **attributes)


def rect(box: Box, fill: str, **attributes: str | float) -> str:
    return element("rect", x=box.x, y=box.y, width=box.width, height=box.height, fill=fill, **attributes)


def circle(x: float, y: float, radius: float, fill: str, **attributes: str | float) -> str:
    return element("circle", cx=x, cy=y, r=radius, fill=fill, **attributes)


def shape(outline: str, fill: str, **attributes: str | float) -> str:
    return element("path", d=outline, fill=fill, **attributes)


def line(course: str, colour: str, width: float = 1, **attributes: str | float) -> str:
    return shape(course, "none", stroke=colour, stroke_width=width, **attributes)


def text(x: float, y: float, words: object, size: float = 13, fill: str = INK, anchor: str = "middle") -> str:
    """Words, which stay words whatever they hold. `y` is the height of their middle."""
    content = html.escape(str(words))
    return element("text", content, x=x, y=y + 0.35 * size, font_size=size, fill=fill, text_anchor=anchor)


def document(width: float, height: float, description: str, *parts: str) -> str:
    """A whole picture. The description is what a screen reader says."""
    area = Box(0, 0, width, height)
    return detail(area, description, rect(area, PAPER), *parts)


def detail(area: Box, description: str, *parts: str) -> str:
    """A document that shows one area of a picture."""
    return element(
        "svg",
        _lines(parts),
        xmlns="http://www.w3.org/2000/svg",
        width=area.width,
        height=area.height,
        viewBox=" ".join(map(number, area)),
        role="img",
        aria_label=description,
        font_family=_FONT,
        stroke_linecap="round",
        stroke_linejoin="round",
    )


def _lines(parts: tuple[str, ...]) -> str:
    return "\n".join(["", *filter(None, parts), ""])
