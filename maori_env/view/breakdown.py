"""A Maori score, rule by rule."""

from maori_env.engine.scoring import points_by_rule
from tilecore import State
from tilecore.jit import Array, kernel
from tilecore.state import run

_RULES = ("palms", "wreaths", "most boats", "most shells", "empty spaces")


@kernel
def _points(rulebook: Array, position: Array, seat: int) -> tuple[int, int, int, int, int]:
    return points_by_rule(rulebook[0], position[0], seat)


def explain_score(state: State, seat: int) -> dict[str, int]:
    return dict(zip(_RULES, run(_points, state, seat), strict=True))
