"""Filling in the templates. Every value is escaped, and every page holds its own style and scripts."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from tilecore.formats.files import write_atomically

REPORT = "report.html"
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("experiments.pages"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def _breakable(name: str) -> Markup:
    """A bot's spec or a path has no spaces, so let a line end after its punctuation."""
    return Markup("<wbr>").join(re.split(r"(?<=[/\\:,=_])(?=[^\W\d])", name))


_TEMPLATES.filters["breakable"] = _breakable


def render(template: str, **values: Any) -> bytes:
    # A name from a file or a command line may hold what UTF-8 cannot.
    return _TEMPLATES.get_template(template).render(values).encode(errors="backslashreplace")


def write_report(folder: Path, template: str, **values: Any) -> Path:
    write_atomically(folder / REPORT, render(template, **values))
    return folder / REPORT


def describe(options: Mapping[str, Any], components: Mapping[str, Any] | None = None) -> str:
    """A game's options in a line."""
    named = {"components": components["name"]} if components and "name" in components else {}
    return ", ".join(f"{key}: {value}" for key, value in {**options, **named}.items())
