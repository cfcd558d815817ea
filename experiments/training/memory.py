"""The memory that a run needs, so that too large a batch is refused before it starts."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from tilecore import Game
from tilecore.compiled import compiled
from tilecore.observations import Observer


def _bytes_needed(game: Game, settings: Any) -> int:
    """Roughly, at the peak of an update."""
    steps = settings.num_envs * settings.rollout_steps
    if settings.algo == "mcts":
        return 2 * steps * compiled(game).start.itemsize
    observation = 4 * Observer(game, "actions").size
    # Up to four batches of observations are alive at once. About a tenth of each is kept, and then copied.
    return 4 * settings.num_envs * observation + steps * observation // 5


@contextlib.contextmanager
def enough_memory(game: Game, settings: Any) -> Iterator[None]:
    needed = _bytes_needed(game, settings)
    try:
        np.empty(needed, np.uint8)  # Asks the system for it, and touches none.
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "allocate" not in str(error):  # Torch has no MemoryError.
            raise
        raise ValueError(
            f"--num-envs {settings.num_envs:,} with --rollout-steps {settings.rollout_steps:,} needs about "
            f"{needed / 1e9:.1f} GB of memory, which is more than there is: lower them, or --batch-size"
        ) from error
