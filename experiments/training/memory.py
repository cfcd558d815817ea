"""The memory that a run needs, so that too large a batch is refused before it starts."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np


@contextlib.contextmanager
def enough_memory(needed: int, settings: Any) -> Iterator[None]:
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
