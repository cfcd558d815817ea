"""The random generator of the kernels: SplitMix64, with its state passed in the open."""

from typing import Any

import numpy as np

from tilecore.checks import check_seed
from tilecore.jit import Array, Struct, kernel

RNG = np.dtype([("counter", np.uint64)], align=True)
MAX_SEED = (1 << 63) - 1
_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIXER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIXER = np.uint64(0x94D049BB133111EB)


@kernel
def _mix(seed: Any) -> Any:
    word = np.uint64(seed)
    word = (word ^ (word >> np.uint64(30))) * _FIRST_MIXER
    word = (word ^ (word >> np.uint64(27))) * _SECOND_MIXER
    return np.int64(word ^ (word >> np.uint64(31)))


@kernel
def seed_stream(rng: Struct, seed: int, stream: int) -> None:
    """Start one of the unrelated streams of a seed."""
    rng.counter = _mix(np.uint64(_mix(np.uint64(seed) + _GOLDEN_GAMMA)) + np.uint64(stream) * _GOLDEN_GAMMA)


@kernel
def random_seed(rng: Struct) -> int:
    """63 random bits."""
    rng.counter += _GOLDEN_GAMMA
    return _mix(rng.counter) & MAX_SEED


@kernel
def below(rng: Struct, limit: int) -> int:
    """A uniform integer from 0 to `limit` - 1, for a limit below 2**31."""
    return ((random_seed(rng) >> 31) * limit) >> 32


@kernel
def uniform(rng: Struct) -> float:
    """A number between 0 and 1, and never either."""
    return ((random_seed(rng) >> 11) + 0.5) / (1 << 52)


@kernel
def gumbel(rng: Struct) -> float:
    return -np.log(-np.log(uniform(rng)))


def kernel_seed(seed: int | None, *purpose: int) -> int:
    """A seed that fits a kernel, unrelated for each purpose. `None` gives a fresh one."""
    entropy = None if seed is None else check_seed(seed)
    return int(np.random.SeedSequence(entropy, spawn_key=purpose).generate_state(1, np.uint64)[0]) >> 1


def new_rng(seed: int | None) -> Array:
    """A generator to pass to a kernel, as an array of one record."""
    return np.array([(kernel_seed(seed),)], RNG)
