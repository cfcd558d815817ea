"""Records: writing, reading files however they were saved, and naming what is wrong."""

import dataclasses
import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import agents
from maori_env import Maori
from piecemaker_env import PieceMaker
from tilecore import Record, read_records
from tilecore.compiled import compiled
from tilecore.formats.records import MAX_LINE_LENGTH, Forfeit, TornLine
from tilecore.state import Dealer

DATA = Path(__file__).parents[1] / "data"
SAMPLE = DATA / "records-format-1.jsonl"
seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))


def play(game, turns=10_000):
    state, dealer, bot = game.new(), Dealer(game, 0), agents.make("random", seed=0)
    dealer.deal(state)
    while not state.is_over and turns:
        state.play(bot.act(state))
        dealer.deal(state)
        turns -= 1
    return state


def sample_line(number=0):
    return SAMPLE.read_text().splitlines()[number]


@pytest.fixture
def read(tmp_path):
    def read(content, game=None):
        path = tmp_path / "games.jsonl"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_records(path, game))

    return read


@pytest.mark.parametrize(
    "game",
    [Maori(players=3, variant="expert"), PieceMaker(components=DATA / "piecemaker-small.toml")],
    ids=repr,
)
def test_a_record_holds_all_that_is_needed_to_replay_it(game, read):
    state = play(game)
    written = Record.from_state(state, ["ā", "b", "c"][: game.players], seed=4, deal=12)
    [record] = read(written.to_json())
    assert record == written
    assert record.load_game() == game
    assert ("data" in record.components) != compiled(game).components.is_standard
    assert [position.moves for position in list(record.states())] == [
        state.moves[:count] for count in range(len(state.moves) + 1)
    ]
    assert record.check().scores() == state.scores()


def test_format_1_stays_readable():
    records = list(read_records(SAMPLE))
    assert [record.game for record in records] == ["maori", "piecemaker", "maori"]
    assert [record.check().is_over for record in records] == [True, True, False]
    assert records[2].forfeit == Forfeit(1, "timed out after 10 seconds")
    assert [record.to_json() for record in records] == SAMPLE.read_text().splitlines()


def test_built_in_games_are_found_after_importing_only_tilecore(tmp_path):
    script = f"import tilecore; print(len(list(next(tilecore.read_records({str(SAMPLE)!r})).states())))"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert int(output) == len(json.loads(sample_line())["moves"]) + 1


def test_a_record_never_imports_what_it_names(read, tmp_path, monkeypatch):
    (tmp_path / "named_in_a_record.py").write_text("class Game: pass")
    monkeypatch.syspath_prepend(tmp_path)
    [record] = read(sample_line().replace('"maori"', '"named_in_a_record:Game"'))
    with pytest.raises(ValueError, match="line 1: .* not a built-in game.*--game module:Class"):
        record.check()
    assert "named_in_a_record" not in sys.modules


def test_the_wrong_game_is_refused(read):
    with pytest.raises(ValueError, match="a record of 'maori', not of piecemaker"):
        read(sample_line(), PieceMaker)[0].check()
    with pytest.raises(ValueError, match="must be a subclass"):
        read(sample_line(), "maori")


def test_an_unfinished_game_replays_but_fails_the_check(read):
    state = play(Maori(), turns=9)
    [record] = read(Record.from_state(state).to_json())
    assert record.winners == []
    assert list(record.states())[-1].moves == state.moves
    with pytest.raises(ValueError, match=f"unfinished.*after move {len(state.moves)}"):
        record.check()


def test_a_forfeit_must_be_the_movers_and_cannot_win():
    state = play(Maori(), turns=9)
    record = Record.from_state(state, forfeit=Forfeit(state.player, "hung"))
    assert record.check().moves == state.moves
    assert record.winners == [1 - state.player]
    with pytest.raises(ValueError, match="not that seat's turn"):
        dataclasses.replace(record, forfeit=Forfeit(1 - state.player, "hung")).check()


@pytest.mark.parametrize(
    ("key", "change", "message"),
    [
        ("moves", lambda moves: [*moves[:20], "fly", *moves[21:]], r"move 21 \(counting from 1\): cannot play 'fly'"),
        ("moves", lambda moves: [*moves, "pass"], "the game is over"),
        ("moves", lambda moves: [1, *moves], r"moves\[0\] = 1: must be text"),
        ("scores", lambda scores: [scores[0] + 1, scores[1]], "the scores after move"),
        ("scores", lambda scores: [1.5, 2], r"scores\[0\] = 1.5: must be an integer"),
        ("winners", lambda winners: [1 - winners[0]], "the winners after move"),
        ("winners", lambda winners: [2], "integers from 0 to 1"),
        ("bots", lambda bots: bots[:1], "as many bots"),
        ("components", lambda components: {**components, "sha256": "0"}, "sha256 is '0', but that of the standard"),
        ("rules", lambda rules: {**rules, "players": 3}, "2 scores for 3 players"),
        ("rules", lambda rules: {**rules, "varient": "basic"}, "did you mean 'variant'"),
        ("rules", lambda rules: {**rules, "components": "my.toml"}, "rules cannot hold components"),
        ("format", lambda _: 3, "format 3 is newer.*upgrade"),
        ("forfiet", lambda _: {}, "did you mean 'forfeit'"),
    ],
)
def test_a_wrong_record_is_named_by_its_line(read, key, change, message):
    values = json.loads(sample_line())
    values[key] = change(values.get(key))
    with pytest.raises(ValueError, match=f"games.jsonl: line 3: .*{message}"):
        read(f"{sample_line()}\n\n{json.dumps(values)}\n")[1].check()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_break", ["\r\n", "\r", " \n\n"])
def test_a_file_reads_the_same_however_it_was_saved(read, encoding, line_break):
    assert read(SAMPLE.read_text().replace("\n", line_break).encode(encoding)) == list(read_records(SAMPLE))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"bot,games\n", "line 1: not a game record"),
        (b'{\n  "format": 1\n}\n', "one JSON object on one line"),
        (b'{"loss": 0.5}\n', "not a game record"),
        (b"\x1f\x8b\x08\x08\xff\xfe", "not a game record"),
        (b'{"moves": [1,, 2]}\n', "not valid JSON.*column 14"),
        (b'{"moves": ["dra\n{}\n', "line 1: the record is cut short"),
        (b'{"moves": ' + b"[" * 100_000 + b"\n", "nested too deeply"),
        (b'{"moves": ' + b"9" * 5000 + b"}\n", "huge number"),
        (b"{" + b" " * MAX_LINE_LENGTH, "the limit is 2,000,000 characters"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_a_file_that_is_not_records_gets_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_whole_numbers_may_have_a_point(read):
    with_points = json.dumps(json.loads(sample_line(1), parse_int=float))
    assert read(with_points)[0].to_json() == sample_line(1)


def test_a_missing_file_gets_the_cause(tmp_path):
    with pytest.raises(ValueError, match="cannot read the records: No such file"):
        list(read_records(tmp_path / "none.jsonl"))


def test_a_last_line_cut_anywhere_is_torn(read):
    line = sample_line(2)
    for length in range(1, len(line)):
        with pytest.raises(TornLine, match="line 1: .*truncated"):
            read(line[:length])


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=8), inner, max_size=3),
    max_leaves=6,
)


def check_or_refuse(read, content):
    try:
        for record in read(content):
            record.check()
    except ValueError as error:
        assert "games.jsonl: line " in str(error)
        assert len(str(error)) < 1000


@settings(seeded, max_examples=200)
@given(st.integers(0, 2), st.data(), json_values)
def test_any_value_in_any_place_gives_a_record_or_a_clear_error(read, number, data, value):
    values = parent = json.loads(sample_line(number))
    while True:
        key = data.draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
        if not (isinstance(parent[key], dict | list) and parent[key] and data.draw(st.integers(0, 3))):
            break
        parent = parent[key]
    parent[key] = value
    check_or_refuse(read, json.dumps(values))


@settings(seeded, max_examples=200)
@given(st.integers(0, 1500), st.integers(0, 40), st.binary(max_size=12))
def test_any_damage_gives_a_record_or_a_clear_error(read, start, length, noise):
    line = sample_line().encode()
    check_or_refuse(read, line[:start] + noise + line[start + length :])
