"""The environments' render modes."""

import importlib.util
import os
import time
from typing import Any

import numpy as np

from tilecore.checks import check_choice, optional_import
from tilecore.compiled import compiled
from tilecore.drawing.raster import EXTRA, rasterise
from tilecore.game import Game, has_drawing
from tilecore.state import State

FRAMES_A_SECOND = 4
_LIBRARIES = {"ansi": (), "rgb_array": ("resvg_py", "PIL"), "human": ("resvg_py", "PIL", "pygame")}


def render_metadata(game: type[Game] | Game, chosen: str | None = None) -> dict[str, Any]:
    """The modes that work for this game on this machine, since `check_env` tries each one listed.

    The chosen mode is listed in any case, or Gymnasium would stop `render()` before it says what is missing.
    """
    modes = [
        mode
        for mode, libraries in _LIBRARIES.items()
        if mode in ("ansi", chosen) or (has_drawing(game) and all(map(importlib.util.find_spec, libraries)))
    ]
    return {"render_modes": modes, "render_fps": FRAMES_A_SECOND}


class Renderer:
    """Shows positions in one mode. It holds no library's objects, so it can be copied and pickled."""

    def __init__(self, game: Game, mode: str | None) -> None:
        self._mode = None if mode is None else check_choice("render_mode", mode, _LIBRARIES)
        if self._mode == "human":  # SB3 asks for rgb_array by itself, so that mode is checked only when it is used.
            compiled(game).require_drawing("render_mode='human'")
            os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
            for library in _LIBRARIES["human"]:
                optional_import(library, EXTRA)
        self._has_window = self._was_dismissed = False
        self._shown_at = 0.0

    def render(self, state: State) -> Any:
        if self._mode == "ansi":
            return str(state)
        if self._mode == "rgb_array":
            compiled(state.game).require_drawing("render_mode='rgb_array'")
            return np.array(rasterise(state.to_svg()))
        if self._mode == "human" and not self._was_dismissed:
            self._show(state)
        return None

    def close(self) -> None:
        if self._has_window:
            optional_import("pygame", EXTRA).display.quit()
            self._has_window = False

    def _show(self, state: State) -> None:
        pygame, image = optional_import("pygame", EXTRA), rasterise(state.to_svg())
        pygame.display.init()
        window = pygame.display.get_surface()
        if window is None or window.get_size() != image.size:
            window = pygame.display.set_mode(image.size)
            pygame.display.set_caption(state.game.name)
        self._has_window = True
        time.sleep(max(0, self._shown_at + 1 / FRAMES_A_SECOND - time.monotonic()))
        window.blit(pygame.image.frombuffer(image.tobytes(), image.size, "RGB"), (0, 0))
        pygame.display.flip()
        self._shown_at = time.monotonic()
        if any(event.type == pygame.QUIT for event in pygame.event.get()):
            self._was_dismissed = True  # The program goes on, unwatched.
            self.close()
