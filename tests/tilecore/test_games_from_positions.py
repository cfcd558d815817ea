"""A game that begins at a position keeps that position wherever its moves go."""

import copy
import json
import pickle
import sys
import tomllib

import pytest
from data.pebbles import Plain
from support import DATA, decisions

import agents
from experiments import replay
from experiments.games import read_position
from maori_env import Maori
from piecemaker_env import PieceMaker
from tilecore import Record, read_records
from tilecore.state import Dealer

SAMPLE = DATA / "records-format-2.jsonl"


class Typed(Plain):
    def to_toml(self, state):
        return f'game = "{self.name}"\nturn = {state.player}\nleft = {state.position["left"].item()}\n'

    def from_toml(self, text):
        state, table = self.new(), tomllib.loads(text)
        state.position["player"], state.position["left"] = table["turn"], table["left"]
        return state


def finish(state):
    dealer, bot = Dealer(state.game, 0), agents.make("greedy", seed=0)
    while dealer.deal(state) or not state.is_over:
        state.play(bot.act(state))
    return state


def reread(record, tmp_path):
    (tmp_path / "games.jsonl").write_text(record.to_json() + "\n")
    return next(read_records(tmp_path / "games.jsonl"))


@pytest.mark.parametrize("game_class", [Maori, PieceMaker])
@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda state: pickle.loads(pickle.dumps(state))])
def test_a_record_stores_the_position_and_replays_from_it(game_class, duplicate, tmp_path):
    text = decisions(game_class(), 0)[30].to_toml()
    state = game_class().from_toml(text)
    state.play(state.legal_moves()[0])
    last = finish(duplicate(state))
    record = reread(Record.from_state(last), tmp_path)
    assert (record.format, record.position, record.moves) == (2, text, last.moves)
    assert next(record.states()).to_toml() == text
    assert record.check().to_toml() == last.to_toml()
    assert Record.from_state(record.check()) == record


def test_a_game_may_begin_with_chance_or_at_a_row_of_positions(tmp_path):
    state = Maori().replay(["draw 3", "draw 4"])
    positions = Maori().positions(1)
    positions[0] = state
    assert reread(Record.from_state(finish(positions[0])), tmp_path).check().is_over


def test_a_game_from_the_start_keeps_format_1():
    for state in (Maori().new(), Maori().from_toml('game = "maori"'), Maori().positions(1)[0]):
        values = json.loads(Record.from_state(finish(state)).to_json())
        assert values["format"] == 1
        assert "position" not in values


def test_format_2_stays_readable(capsys, monkeypatch):
    records = list(read_records(SAMPLE))
    assert [(record.game, record.format) for record in records] == [("maori", 2), ("piecemaker", 2)]
    assert all(record.check().is_over for record in records)
    monkeypatch.setattr("builtins.input", lambda *_: "q")
    replay.run(replay.Settings(SAMPLE))
    assert f"After move 0 of {len(records[0].moves)}: the starting position" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 1}, "has a position if its format is 2"),
        ({"position": None}, "has a position if its format is 2"),
        ({"format": 3}, "format 3 is newer.*upgrade"),
        ({"position": 'game = "maori"\nship = 99'}, "position: ship = 99"),
        ({"rules": {"variant": "expert"}}, 'position: the position is for variant = "basic"'),
    ],
)
def test_a_wrong_position_is_named_by_its_line(change, message, tmp_path):
    (tmp_path / "games.jsonl").write_text(json.dumps(json.loads(SAMPLE.read_text().split("\n")[0]) | change) + "\n")
    with pytest.raises(ValueError, match=f"line 1: .*{message}"):
        next(read_records(tmp_path / "games.jsonl")).check()


def test_a_users_game_supplies_two_methods(tmp_path):
    (tmp_path / "p.toml").write_text(text := f'game = "{Typed.name}"\nturn = 1\nleft = 2\n')
    for game in (None, Typed, Typed()):
        state = read_position(tmp_path / "p.toml", game)
        state.play("take 2")
        record = reread(Record.from_state(state), tmp_path)
        assert (record.position, record.check().winners()) == (text, [1])


def test_a_game_without_them_is_told_what_to_add():
    with pytest.raises(ValueError, match=r"give it a from_toml\(text\) method"):
        Plain().from_toml("")
    positions = Plain().positions(1)
    positions.play([0])
    for write in (positions[0].to_toml, lambda: Record.from_state(positions[0])):
        with pytest.raises(ValueError, match=r"give it a to_toml\(state\) method"):
            write()


def test_a_program_is_sent_the_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    state = decisions(Maori(), 0)[9]
    bot = agents.make(f'exec:"{sys.executable}" "{DATA / "arena" / "program.py"}" play')
    bot.act(state)
    bot.close()
    assert json.loads((tmp_path / "request.json").read_text())["position"] == state.to_toml()
