"""A game's options keep their values through pickles, records and OpenSpiel."""

import enum
import json
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pyspiel
import pytest
import torch

from benchmarks.connect_four import ConnectFour
from tilecore import Adapters, Record, check_game, read_records


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


class Size(NamedTuple):
    rows: int
    columns: int


class Varied(ConnectFour):
    components: int = 1
    game: str = "a"
    shape: tuple[int, int] = (6, 7)
    cells: tuple[tuple[int, int], ...] = ()
    steps: Sequence[float] = (1.0,)
    heaps: list[int] = [1]
    banned: frozenset[int] = frozenset()
    prices: dict[int, float] = {}
    size: Size = Size(1, 2)
    colour: Colour = Colour.RED
    level: Literal[1, 2] = 1
    limit: int | None = None
    rate: float = 1
    misere: bool = False
    book: Path = Path("a")


CHOSEN = {
    "components": 3,
    "game": "7",
    "shape": (4, 5),
    "cells": ((0, 1), (2, 3)),
    "steps": (0.5, 2.0),
    "heaps": [3, 4],
    "banned": frozenset({1, 5}),
    "prices": {1: 2.0},
    "size": Size(3, 4),
    "colour": Colour.BLUE,
    "level": 2,
    "limit": 5,
    "rate": 2.0,
    "misere": True,
    "book": Path("b,c (d)=.txt"),
}


def holds_the_chosen(game):
    return repr({name: getattr(game, name) for name in CHOSEN}) == repr(CHOSEN)


def test_options_survive_a_pickle():
    game = Varied(**CHOSEN)
    assert holds_the_chosen(twin := pickle.loads(pickle.dumps(game)))
    assert {game: 1}[twin] == 1 and Varied(components=2) != Varied()


def test_options_survive_a_record(tmp_path):
    record = Record.from_state(Varied(**CHOSEN).new())
    (path := tmp_path / "games.jsonl").write_text(record.to_json())
    assert list(read_records(path)) == [record]
    assert holds_the_chosen(next(read_records(path)).load_game())


@pytest.mark.filterwarnings("ignore:.*Overriding")
def test_options_survive_openspiel():
    Adapters(Varied).register("Varied-v0")
    spiel = Adapters(Varied).openspiel_game(**CHOSEN)
    for twin in (spiel, pyspiel.load_game(str(spiel)), pickle.loads(pickle.dumps(spiel))):
        assert holds_the_chosen(twin.game)
    assert pyspiel.load_game(spiel.get_type().short_name).game == Varied()


def test_other_libraries_values_are_stored_as_plain_ones():
    game = Varied(
        components=np.array([3]), shape=np.array([4, 5]), level=torch.tensor(2), rate=np.float32(2), misere=np.True_
    )
    stored = [game.options[name] for name in ("components", "shape", "level", "rate", "misere")]
    assert json.dumps(stored) == "[3, [4, 5], 2, 2.0, true]"


@pytest.mark.parametrize(
    ("name", "value", "wanted"),
    [
        ("components", 1.5, "an integer"),
        ("components", True, "an integer"),
        ("shape", (1, 2, 3), "2 values"),
        ("shape", "67", "a list"),
        ("level", 3, "one of 1, 2"),
        ("rate", "1", "a number"),
        ("misere", "false", "True or False"),
        ("colour", "green", "one of"),
    ],
)
def test_a_value_of_another_type_is_refused(name, value, wanted):
    with pytest.raises(ValueError, match=f"{name} must be {wanted}"):
        Varied(**{name: value})


def test_an_option_that_no_record_could_hold_is_named():
    class Odd(ConnectFour):
        turn: complex = 1j

    with pytest.raises(ValueError, match="JSON must be able to hold the option turn"):
        check_game(Odd)
