"""Turning a picture into pixels, with no help from the system's libraries or fonts."""

import atexit
import functools
import io
import os
import tempfile
from pathlib import Path
from typing import Any

from tilecore.checks import optional_import

EXTRA = "render"
_GENERIC_FAMILIES = ("font", "serif", "sans_serif", "monospace", "cursive", "fantasy")


def _remove(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must leave its parent's file alone.
        path.unlink(missing_ok=True)


@functools.cache
def _font(process: int) -> dict[str, Any]:
    """The typeface that Pillow carries within itself, in a file for resvg that lasts as long as the process."""
    font = optional_import("PIL.ImageFont", EXTRA).load_default(size=12)
    descriptor, path = tempfile.mkstemp(suffix=".ttf", prefix="tilelab-")
    with os.fdopen(descriptor, "wb") as file:
        file.write(font.font_bytes)
    atexit.register(_remove, Path(path), process)
    return {"font_files": [path], **{f"{family}_family": font.getname()[0] for family in _GENERIC_FAMILIES}}


def rasterise(picture: str) -> Any:
    """An SVG document as a Pillow image in RGB, with one pixel for each of its units."""
    resvg, image = optional_import("resvg_py", EXTRA), optional_import("PIL.Image", EXTRA)
    png = resvg.svg_to_bytes(svg_string=picture, background="white", skip_system_fonts=True, **_font(os.getpid()))
    return image.open(io.BytesIO(png)).convert("RGB")
