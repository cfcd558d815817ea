"""Connect four on `tilecore`: the like-for-like benchmark, and the example in `docs/adding-a-game.md`.

Each seat's stones are one bitboard. A column takes seven bits, and its top bit stays empty so
that no line of four can run from one column into the next.

    5 12 19 26 33 40 47
    4 11 18 25 32 39 46
    3 10 17 24 31 38 45
    2  9 16 23 30 37 44
    1  8 15 22 29 36 43
    0  7 14 21 28 35 42
"""

import numpy as np

from tilecore import OVER, Array, Game, Setup, State, Struct, kernel

ROWS, COLUMNS = 6, 7
CELLS = ROWS * COLUMNS
UP, RIGHT = 1, ROWS + 1

POSITION = np.dtype([("player", np.int64), ("stones", np.int64, 2), ("count", np.int64)], align=True)


@kernel
def has_line(stones: int, step: int) -> bool:
    pairs = stones & (stones >> step)
    return (pairs & (pairs >> (2 * step))) != 0


@kernel
def has_four(stones: int) -> bool:
    return has_line(stones, UP) | has_line(stones, RIGHT) | has_line(stones, RIGHT + UP) | has_line(stones, RIGHT - UP)


@kernel
def legal(rules: Struct, state: Struct, actions: Array) -> int:
    free = ~(state.stones[0] | state.stones[1])
    count = 0
    for column in range(COLUMNS):
        actions[count] = column
        count += (free >> (column * RIGHT + ROWS - 1)) & 1
    return count


@kernel
def play(rules: Struct, state: Struct, column: int) -> None:
    filled = state.stones[0] | state.stones[1]
    # Adding a column's lowest bit carries up to its first empty cell.
    stones = state.stones[state.player] | ((filled + (1 << (column * RIGHT))) & ~filled)
    state.stones[state.player] = stones
    state.count += 1
    state.player = OVER if has_four(stones) or state.count == CELLS else 1 - state.player


@kernel
def score(rules: Struct, state: Struct, seat: int) -> int:
    return int(has_four(state.stones[seat]))


@kernel
def observe(rules: Struct, state: Struct, seat: int, out: Array) -> None:
    own, other = state.stones[seat], state.stones[1 - seat]
    for column in range(COLUMNS):
        for row in range(ROWS):
            out[column * ROWS + row] = (own >> (column * RIGHT + row)) & 1
            out[CELLS + column * ROWS + row] = (other >> (column * RIGHT + row)) & 1


class ConnectFour(Game):
    """Drop stones into seven columns. Four in a line win."""

    kernels = (legal, play, score, observe)

    def setup(self) -> Setup:
        return Setup(
            start=np.zeros(1, POSITION),
            action_names=[f"drop {column}" for column in range(COLUMNS)],
            observation={"boards": (2, COLUMNS, ROWS)},
            max_margin=1,
            max_moves=CELLS,
        )

    def to_text(self, state: State) -> str:
        first, second = state.observation(0, "planes")["boards"]
        marks = np.where(first, "x", np.where(second, "o", "."))
        return "\n".join(" ".join(row) for row in [*marks.T[::-1], map(str, range(COLUMNS))])
