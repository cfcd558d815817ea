"""Ratings, intervals and the SPRT, on results whose truth is known."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from benchmarks.intervals import Field, elo_coverage, share_coverage, sprt_errors
from experiments.stats.elo import Deal, elo_ratings, match_shares
from experiments.stats.intervals import Share
from experiments.stats.sprt import Sprt

PAIR = (0, 1)
WIN, SPLIT, LOSS = Deal(PAIR, (2, 0)), Deal(PAIR, (1, 1)), Deal(PAIR, (0, 2))


def width(estimate):
    return estimate.high - estimate.low


def test_two_seats_follow_the_elo_formula():
    first, second = elo_ratings({WIN: 6000, SPLIT: 3000, LOSS: 1000}, 2, anchor=1)
    assert first.value == pytest.approx(400 * math.log10(0.75 / 0.25), abs=0.1)
    assert second == (0, 0, 0)


def test_win_shares_are_in_the_ratio_of_strengths_and_ratings_average_zero():
    ratings = elo_ratings({Deal((0, 1, 2), (3 / 7, 6 / 7, 12 / 7)): 100_000}, 3)
    step = 400 * math.log10(2)
    assert [rating.value for rating in ratings] == pytest.approx([-step, 0, step], abs=0.1)


def test_an_extra_seat_is_not_taken_for_skill():
    ratings = elo_ratings({Deal((0, 0, 1), (1, 1, 1)): 500}, 2)
    assert ratings[0].value == pytest.approx(0, abs=1e-6)


def test_the_games_of_a_deal_are_one_sample():
    independent = elo_ratings({WIN: 250, SPLIT: 500, LOSS: 250}, 2)[0]
    identical = elo_ratings({WIN: 500, LOSS: 500}, 2)[0]
    assert width(identical) / width(independent) == pytest.approx(math.sqrt(2), rel=0.01)


@pytest.mark.parametrize("deals", [1, 10, 1000, 5_000_000])
def test_a_clean_sweep_has_a_finite_rating_and_an_honest_interval(deals):
    rating = elo_ratings({WIN: deals}, 2, anchor=1)[0]
    assert np.isfinite(rating).all()
    assert (rating.low > 0) == (deals > 1)
    assert width(rating) > 400
    # It claims no more than the exact binomial bound, with each deal as one trial.
    assert 1 / (1 + 10 ** (-rating.low / 400)) <= 0.025 ** (1 / deals)


def sides(estimate, tie):
    return estimate.low > tie, estimate.high < tie


@pytest.mark.parametrize("anchor", [None, 0, 1])
def test_twenty_wins_to_none_exclude_a_tie_whichever_bot_is_the_anchor(anchor):
    first, second = elo_ratings({WIN: 10}, 2, anchor)
    assert (first.low > 0 or anchor == 0) and (second.high < 0 or anchor == 1)


@pytest.mark.parametrize("players", [2, 3, 4, 5])
def test_two_bots_shares_and_ratings_agree_on_a_tie(players):
    rng, verdicts = np.random.default_rng(players), set()
    for lead, count in itertools.product((-900, -200, 0, 100, 200, 400, 900), (1, 2, 3, 5, 8, 10, 13, 21, 40)):
        deals = Counter(itertools.islice(Field((lead, 0), players).deals(rng), count))
        shares = match_shares(deals)
        verdicts.add(verdict := sides(shares[0], 1 / players))
        assert sides(shares[1], 1 / players) == verdict[::-1]
        assert sides(elo_ratings(deals, 2)[0], 0) == sides(elo_ratings(deals, 2, anchor=1)[0], 0) == verdict
        assert all(0 <= share.low <= share.value <= share.high <= 1 for share in shares)
    assert len(verdicts) == 3


def test_deals_that_all_split_leave_some_doubt():
    share = Share()
    for _ in range(100):
        share.add(1, 2)
    assert share.estimate().low < 0.495 < 0.505 < share.estimate().high
    assert width(elo_ratings(Counter({SPLIT: 100}), 2, anchor=1)[0]) > 10


@pytest.mark.parametrize("field", [Field((200, 0), luck="bot"), Field((150, 0, -100), 3, "seat")], ids=str)
def test_about_95_percent_of_intervals_hold_the_truth(field):
    rng = np.random.default_rng(0)
    assert 0.92 <= elo_coverage(field, 60, 200, rng) <= 0.985
    assert 0.92 <= share_coverage(field, 60, 200, rng) <= 0.985


@pytest.mark.parametrize("field", [Field((0, 0), luck="bot"), Field((120, 0), 3)], ids=str)
def test_the_sprt_keeps_its_error_rates(field):
    errors, games = sprt_errors(field, (0, 120), 150, np.random.default_rng(0))
    assert errors <= stats.binom.ppf(0.99, 150, 0.05) / 150
    assert games < 150


@pytest.mark.parametrize(("deal", "verdict"), [(WIN, "H1"), (SPLIT, "H0"), (LOSS, "H0")])
def test_the_sprt_decides_results_that_never_vary_but_not_at_once(deal, verdict):
    sprt, verdicts = Sprt(0, 20, players=2), []
    for _ in range(100):
        sprt.add(deal)
        verdicts.append(sprt.accepted)
    assert verdicts[20] is None
    assert verdicts[-1] == verdict
