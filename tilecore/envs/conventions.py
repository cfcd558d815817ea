"""What Gymnasium expects of the single and the vector environment alike."""

import dataclasses
from typing import Any

from gymnasium.envs.registration import EnvSpec

from tilecore.kernels.rng import MAX_SEED
from tilecore.options import plain


class PlainSpec:
    """Keeps the keywords in `spec` as JSON holds them, so that a path or a NumPy number does not stop `to_json`."""

    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec and dataclasses.replace(spec, kwargs=plain(spec.kwargs))


def own_seed(env: Any) -> int:
    """The seed of a first `reset()` that is given none. It is `np_random_seed`, unless a generator was assigned."""
    return env.np_random_seed if env.np_random_seed >= 0 else int(env.np_random.integers(MAX_SEED))
