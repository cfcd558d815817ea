"""Who meets whom, in which seats, and with which seeds."""

import itertools
import math
from collections import Counter

import pytest

from experiments.arena.schedule import Schedule, bot_names

SIZES = [(bots, players) for bots in range(2, 7) for players in range(2, 6)]


def schedule_of(bots, players, seed=0):
    return Schedule(tuple("abcdef"[:bots]), players, seed)


def cycle(bots, players):
    """The seatings of enough games to go through every table and circle."""
    schedule = schedule_of(bots, players)
    deals = math.factorial(players - 1) * (bots if bots < players else 1)
    return [schedule.seating(number) for number in range(schedule.length(deals * players))]


def follows(seatings):
    return Counter((seating[seat - 1], bot) for seating in seatings for seat, bot in enumerate(seating))


@pytest.mark.parametrize(("bots", "players"), SIZES)
def test_each_deal_is_played_in_every_rotation(bots, players):
    seatings = cycle(bots, players)
    for start in range(0, len(seatings), players):
        first = seatings[start]
        assert seatings[start : start + players] == [first[turn:] + first[:turn] for turn in range(players)]


@pytest.mark.parametrize(("bots", "players"), SIZES)
def test_every_bot_follows_every_other_equally_often(bots, players):
    seatings = cycle(bots, players)
    counts = follows(seatings)
    assert len({counts[pair] for pair in itertools.permutations(range(bots), 2)}) == 1
    assert len(set(Counter(itertools.chain(*seatings)).values())) == 1


def test_part_of_a_cycle_is_nearly_even_too():
    seatings = cycle(5, 5)[::5]
    for deals in range(1, len(seatings)):
        counts = [follows(seatings[:deals])[pair] for pair in itertools.permutations(range(5), 2)]
        assert max(counts) - min(counts) <= 2


def test_every_combination_is_a_table():
    tables = Counter(tuple(sorted(seating)) for seating in cycle(5, 3))
    assert tables == dict.fromkeys(itertools.combinations(range(5), 3), 6)


def test_extra_seats_go_to_each_bot_in_turn():
    extras = [Counter(seating).most_common(1)[0][0] for seating in cycle(3, 4)[::4]]
    assert extras[:6] == [0, 1, 2, 0, 1, 2]


def test_games_are_rounded_up_to_whole_rotations_for_each_table():
    assert schedule_of(4, 3).length(10) == 12 * 4


def test_seeds_are_apart_for_each_event_deal_and_bot():
    seeds = []
    for schedule in (schedule_of(3, 3, seed=0), schedule_of(3, 3, seed=1)):
        assert schedule.shuffle_seed(3) == schedule.shuffle_seed(5)
        seeds += [schedule.shuffle_seed(number) for number in range(0, 300, 3)]
        seeds += [seed for number in range(300) for seed in schedule.bot_seeds(number)]
    assert len(set(seeds)) == len(seeds)


def test_repeated_names_are_numbered():
    assert bot_names(["a", "b", "a", "a#2", "a"]) == ("a", "b", "a#2", "a#2#2", "a#3")
