"""Which of a batch's arrays the next step may overwrite."""

import copy

import gymnasium
import numpy as np
import pytest
from support import ENV_IDS


def arrays_of(step):
    *arrays, info = step
    return dict(enumerate(arrays)) | info


@pytest.mark.parametrize("opponent", ["random", None])
@pytest.mark.parametrize("name", ENV_IDS)
def test_only_observations_and_masks_are_reused_and_writing_in_an_observation_does_no_harm(name, opponent):
    keeping, reusing = (gymnasium.make_vec(ENV_IDS[name], 4, opponent=opponent, copy=each) for each in (True, False))
    _, info = keeping.reset(seed=0)
    reusing.reset(seed=0)
    steps = []
    for _ in range(150):
        actions = info["action_mask"].argmax(axis=1)
        kept, reused = keeping.step(actions), reusing.step(actions)
        np.testing.assert_equal(reused, kept)
        steps.append((arrays_of(copy.deepcopy(kept)), arrays_of(kept), arrays_of(reused)))
        reused[0][:], info = 7, kept[-1]
    assert any("scores" in then for then, _, _ in steps)
    for then, kept, reused in steps:
        np.testing.assert_equal(kept, then)
        np.testing.assert_equal(reused | {0: then[0], "action_mask": then["action_mask"]}, then)
