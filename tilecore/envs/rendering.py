"""The environments' render modes."""

from typing import Any

from tilecore.checks import check_choice
from tilecore.state import State

METADATA: dict[str, Any] = {"render_modes": ["ansi"], "render_fps": 4}


class Renderer:
    """Shows positions in one mode."""

    def __init__(self, mode: str | None) -> None:
        self._mode = None if mode is None else check_choice("render_mode", mode, METADATA["render_modes"])

    def render(self, state: State) -> Any:
        return None if self._mode is None else str(state)

    def close(self) -> None:
        """Text holds nothing open."""
