"""What the rollout search thinks of its moves, and how a round of rollouts changes that.

A rollout is cut into *segments*, and each changes the network's opinion by some *gain*. The mean gain of a move's
segment is an error that the network has made about the move, plus noise. Later segments are noisier and fewer rollouts
reach them, so each mean is shrunk towards 0 by its own noise: an empirical Bayes estimate (Efron and Morris, 1973).
"""

import numpy as np

from tilecore.jit import Array, Struct, kernel
from tilecore.jit.stack import assign, clear, local_record
from tilecore.kernels.hooks import MAX_PLAYERS

SEGMENTS = 4
OPINION = np.dtype([("values", np.float32, MAX_PLAYERS), ("chances", np.float32, MAX_PLAYERS)], align=True)
ROLLOUT = np.dtype([("gains", OPINION, SEGMENTS)], align=True)
_SAMPLE = np.dtype(
    [
        ("mean", OPINION),  # Of the gains, each less the luck of its round.
        ("count", np.float64),
        ("squares", np.float64),  # Of the deviations from that mean, in the mover's value.
        ("weight", np.float64),  # The count, and as many gains of 0 as the noise calls for.
    ],
    align=True,
)
MOVE = np.dtype(
    [
        ("first_opinion", OPINION),
        ("opinion", OPINION),
        ("samples", _SAMPLE, SEGMENTS),
        ("score", np.float64),  # What the mover makes of the opinion.
        ("visits", np.int64),
        ("action", np.int64),
        ("follow_up", np.int64),
    ],
    align=True,
)
LUCK = 0
"""The first `MOVE` is none. Its opinion is how far the rollouts came out above the moves' opinions, on average."""
FIRST_MOVE = 1

_LEAST_SLOPE = 0.2  # Of the chance against its log-odds, beside the slope at even odds.


@kernel
def clear_opinion(opinion: Struct) -> None:
    clear(opinion.values)
    clear(opinion.chances)


@kernel
def add_opinion(players: int, total: Struct, factor: float, opinion: Struct) -> None:
    for seat in range(players):
        total.values[seat] += factor * opinion.values[seat]
        total.chances[seat] += factor * opinion.chances[seat]


@kernel
def _prior_visits(search: Struct, segment: int, squares: float, freedom: float) -> float:
    """The noise's variance over the error's. Until there are squares to go by, it grows with a rollout's length.

    Where a game is very noisy, the network's errors are large too, so there is a limit.
    """
    usual = search.prior_visits * 2**segment
    return min((usual + squares / search.typical_error**2) / (1 + freedom), 2 * usual)


@kernel
def revise(players: int, search: Struct, move: Struct) -> None:
    assign(move.opinion, move.first_opinion)
    for segment in range(SEGMENTS):
        sample = move.samples[segment]
        add_opinion(players, move.opinion, sample.count / sample.weight, sample.mean)
    move.score = move.opinion.values[search.mover] + search.chance_worth * move.opinion.chances[search.mover]


@kernel
def _chance_worth(search: Struct, moves: Array) -> float:
    """In a lopsided game, points move the chance less. It then counts for more, as log-odds would."""
    best = moves[FIRST_MOVE].first_opinion
    for move in moves[FIRST_MOVE:]:
        if move.first_opinion.values[search.mover] > best.values[search.mover]:
            best = move.first_opinion
    chance = best.chances[search.mover]
    return search.chance_weight / max(4 * chance * (1 - chance), _LEAST_SLOPE)


@kernel
def begin_moves(players: int, search: Struct, moves: Array) -> None:
    """They have their first opinions, and no rollouts yet."""
    clear_opinion(moves[LUCK].first_opinion)
    search.chance_worth = _chance_worth(search, moves)
    for move in moves:
        for segment in range(SEGMENTS):
            sample = move.samples[segment]
            sample.count, sample.squares, sample.weight = 0.0, 0.0, _prior_visits(search, segment, 0.0, 0.0)
            clear_opinion(sample.mean)
        move.visits = 0
        revise(players, search, move)


@kernel
def _add_gain(players: int, mover: int, sample: Struct, gain: Struct, scale: float) -> None:
    """By Welford's method. `scale` is for the square."""
    deviation = gain.values[mover] - sample.mean.values[mover]
    sample.squares += scale * deviation * deviation * sample.count / (sample.count + 1)
    sample.count += 1
    add_opinion(players, sample.mean, -1 / sample.count, sample.mean)
    add_opinion(players, sample.mean, 1 / sample.count, gain)


@kernel
def _write_luck(players: int, moves: Array, numbers: Array, rollouts: Array, segment: int, luck: Struct) -> None:
    """What all the moves of a round gained alike. The better known a move is, the more it says of that."""
    total = 0.0
    for number in numbers:
        total += moves[number].samples[segment].weight
    clear_opinion(luck)
    for place in range(len(numbers)):
        sample = moves[numbers[place]].samples[segment]
        add_opinion(players, luck, sample.weight / total, rollouts[place].gains[segment])
        add_opinion(players, luck, -sample.count / total, sample.mean)


@kernel
def _add_segment(players: int, search: Struct, moves: Array, numbers: Array, rollouts: Array, segment: int) -> None:
    """Luck is taken out, so that moves of different rounds can be compared. It takes some of the noise with it."""
    luck, scale, squares, freedom = local_record(OPINION), len(numbers) / max(1, len(numbers) - 1), 0.0, 0.0
    _write_luck(players, moves, numbers, rollouts, segment, luck)
    for place in range(len(numbers)):
        sample, gain = moves[numbers[place]].samples[segment], rollouts[place].gains[segment]
        add_opinion(players, gain, -1.0, luck)
        _add_gain(players, search.mover, sample, gain, scale)
        squares, freedom = squares + sample.squares, freedom + sample.count - 1
    for number in numbers:
        sample = moves[number].samples[segment]
        sample.weight = sample.count + _prior_visits(search, segment, squares, freedom)
    sample = moves[LUCK].samples[segment]
    _add_gain(players, search.mover, sample, luck, 1.0)
    sample.weight = sample.count + _prior_visits(search, segment, sample.squares, sample.count - 1)


@kernel
def add_round(players: int, search: Struct, moves: Array, numbers: Array, rollouts: Array, segments: int) -> None:
    """`rollouts` has one for each of the moves `numbers`, and is used up."""
    for segment in range(segments):
        _add_segment(players, search, moves, numbers, rollouts, segment)
    revise(players, search, moves[LUCK])
    search.round, search.best = search.round + 1, numbers[0]
    for number in numbers:
        moves[number].visits += 1
        revise(players, search, moves[number])
        search.best = number if moves[number].score > moves[search.best].score else search.best
