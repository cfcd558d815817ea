"""Component files: forgiving in form, strict in content."""

import re
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import DATA, random_states

import agents
from experiments.games import BUILT_IN
from maori_env import Maori
from piecemaker_env import PieceMaker
from tilecore.compiled import compiled

QUICK = settings(max_examples=150, derandomize=True, deadline=None, database=None)


def small(name):
    return (DATA / f"{name}-small.toml").read_text()


def load(tmp_path, name, content, **options):
    path = tmp_path / "mine.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return BUILT_IN[name](components=path, **options)


SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-le"),
    "utf-16 big-endian": lambda text: text.encode("utf-16-be"),
    "many dots in a comment": lambda text: f"# {'a.' * 99}\n{text}",
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "windows-1252": lambda text: f"# café\n{text}".encode("cp1252"),
    "spacing": lambda text: re.sub(r"#.*(?<!\])\n", "\n", text).replace(" = ", "="),
    "upper-case keys": lambda text: re.sub(r"\w+ =", lambda key: key[0].upper(), text),
    "swapped letters": lambda text: re.sub(r'"[^"]*"', lambda value: value[0].swapcase(), text),
    "another name": lambda text: text.replace('"small"', '"tiny"'),
}


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("form", SAVED_AS)
def test_the_same_set_saved_another_way_has_the_same_hash(tmp_path, name, form):
    clean = load(tmp_path, name, small(name))
    assert (
        compiled(load(tmp_path, name, SAVED_AS[form](small(name)))).components.sha256
        == compiled(clean).components.sha256
    )
    assert clean != BUILT_IN[name]()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("title", ["café", "ñÑ¿¡×½", "Größe – €5", "a." * 40])
def test_a_sets_name_is_read_as_it_was_written(tmp_path, encoding, title):
    text = small("maori").replace('"small"', f'"{title}"') + f"# {title}\n"
    assert compiled(load(tmp_path, "maori", text.encode(encoding))).components.name == title


@pytest.mark.parametrize("line", ["{} = 1", "[{}]", "[[{}]]", "x = {{ {} = 1 }}", "x = ['#', {{ {} = 1 }}]"])
@pytest.mark.parametrize("part", ["a", ' "a=," ', "'#'"])
def test_a_huge_dotted_key_is_refused_before_it_is_parsed(tmp_path, line, part):
    with pytest.raises(ValueError, match="line 3: a dotted key is over the limit"):
        load(tmp_path, "maori", 'name = """\n"#"""\n' + line.format(".".join([part] * 20_000)))


FAULTS = [
    (
        "maori",
        "palms = 2, shells",
        "plams = 2, shells",
        r"tiles\[0\]: unknown key 'plams' \(= 2\); did you mean 'palms'",
    ),
    ("maori", '"maori"', '"piecemaker"', "not a set for maori"),
    ("maori", "count = 6", "count = -6", r"tiles\[2\]: count = -6"),
    ("maori", "count = 6", "count = 6.0", "must be an integer"),
    ("maori", "count = 6", "count = true", "must be an integer"),
    ("maori", "count = 6", "count = 1000", "the limit is 1,000"),
    ("maori", "count = 6", "count = = 6", "line 13"),
    ("maori", "printed_boats = 1", "printed_boats = 0", "printed_boats = 0"),
    ("maori", "printed_boats = 1", "printed_boats = 10", "printed_boats = 10"),
    ("maori", "shells = 14", "shells = 101", "shells = 101"),
    ("maori", "shells = 14", "shells = 5", "too few"),
    ("maori", r"count = \d", "count = 1", "needs 16 tiles"),
    ("maori", '"NES"', '"NEX"', "land = 'NEX'"),
    ("maori", '"NES"', '"NEn"', "repeated"),
    ("maori", "volcano = true", "volcano = true, boats = 1", "volcano"),
    ("maori", 'land = "NES", ', "", "palms = 1: needs a tile with land"),
    ("maori", "palms = 3", "palms = 10", "palms = 10"),
    ("maori", "boards.atoll", "boards.lagoon", "unknown key 'lagoon'"),
    ("maori", "max_players = 4", "max_players = 6", "boards.ocean: max_players = 6"),
    ("maori", '"..#"', '"..#."', "equal length"),
    ("maori", '"..#"', '"..x"', "'X' is not one of"),
    ("maori", r'\["..#".*', '["#"]', "no water"),
    ("maori", r'\["..#".*', '["........"]', "too large"),
    ("maori", "tiles = .", "tiles = [" + "{count=1}," * 128, "the limit is 128"),
    ("maori", "name =", "#" * 1_000_000 + "\nname =", "1 MB"),
    ("piecemaker", "board_size = 5", "board_size = 8", "board_size = 8"),
    ("piecemaker", "board_size = 5", "board_size = 4", r"pieces\[6\].*too large"),
    ("piecemaker", r"count = \d, element", "count = 1, element", "each player needs 2"),
    ("piecemaker", 'element = "F"', 'element = "FW"', r"singles\[0\]: element = 'FW'"),
    ("piecemaker", r"count = \d, rows", "count = 0, rows", "there are none"),
    ("piecemaker", r'\["FF"\]', '[".."]', "no cells"),
    ("piecemaker", r'\["FF"\]', '["FF."]', "outer row or column"),
    ("piecemaker", r'\["FF"\]', '["FF", "F"]', "equal length"),
    ("piecemaker", r'\["FF"\]', '["FX"]', "'X' is not one of"),
    ("piecemaker", "shortest = 2", "shortest = 0", "shortest = 0"),
    ("piecemaker", "shortest = 7", "shortest = 4", r"piles\[2\]: shortest = 4"),
    ("piecemaker", "points = 12", "points = 1001", r"piles\[2\].cards\[1\]: points"),
    (
        "piecemaker",
        "{ count = 1, points = 12 }",
        ",".join(f"{{count=1,points={20 + n}}}" for n in range(16)),
        "limit is 16",
    ),
    ("piecemaker", "piles = .", "piles = [" + "{shortest=1,cards=[]}," * 6, "the limit is 8"),
]


@pytest.mark.parametrize(("name", "pattern", "replacement", "message"), FAULTS, ids=[fault[-1] for fault in FAULTS])
def test_a_fault_is_named(tmp_path, name, pattern, replacement, message):
    with pytest.raises(ValueError, match=f"mine.toml: .*{message}"):
        load(tmp_path, name, re.sub(pattern, replacement, small(name)))


def test_what_depends_on_the_options_is_refused_when_asked_for(tmp_path):
    ocean_only = small("maori").partition("[boards.atoll]")[0].replace("shells = 14", "shells = 8")
    assert load(tmp_path, "maori", ocean_only).players == 2
    with pytest.raises(ValueError, match="no boards.atoll"):
        load(tmp_path, "maori", ocean_only, board="atoll")
    with pytest.raises(ValueError, match="too few for 3 players"):
        load(tmp_path, "maori", ocean_only, players=3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"players": 6}, "2 to 5"),
        ({"players": 5, "board": "atoll"}, "2 to 4"),
        ({"players": 1}, "players"),
        ({"players": "2"}, "integer"),
        ({"variant": "hard"}, "basic, advanced, expert"),
        ({"varient": "basic"}, "did you mean 'variant'"),
        ({"components": "absent.toml"}, "absent.toml"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        Maori(**options)


@pytest.mark.slow
def test_sets_at_the_size_limits_play():
    tile = {"land": "NE", "wreath": "S", "hut": True, "boats": 9, "shells": 9}
    tiles = [
        {"count": 7, **tile, "palms": 9 * (kind % 2), "land": ["NE", "whole", "SW"][kind % 3]} for kind in range(127)
    ]
    board = {"max_players": 5, "rows": ["*" * 7] * 7}
    maori = {"game": "maori", "shells": 100, "starting_shells": 20, "printed_boats": 9, "boards": {"atoll": board}}
    maori["tiles"] = [*tiles, {"count": 111}]
    cards = [{"count": 7, "points": 1000 - value} for value in range(16)]
    pieces = {"game": "piecemaker", "board_size": 7, "singles": [{"count": 7, "element": "*"}] * 128}
    pieces["pieces"] = [{"count": 7, "rows": ["F*W"[kind % 3]]} for kind in range(127)] + [
        {"count": 111, "rows": ["T" * 7] * 7}
    ]
    pieces["piles"] = [{"shortest": length + 1, "cards": cards} for length in range(8)]
    greedy = agents.make("greedy", seed=0)
    for game in (
        Maori(players=5, board="atoll", variant="advanced", discard="board", components=maori),
        PieceMaker(players=4, components=pieces),
    ):
        for number, state in enumerate(random_states(game, 0)):
            if state.player >= 0 and number % 25 == 0:
                assert 0 <= state.observation(state.player).min() <= state.observation(state.player).max() <= 1
                assert state.action_mask()[greedy.act(state)]
        assert max(state.scores()) - min(state.scores()) <= compiled(game).setup.max_margin
        assert len(state.moves) <= compiled(game).setup.max_moves


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 1200) | st.floats() | st.text("NESWFT*.# x", max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["count", "rows", "x"]), inner),
    max_leaves=4,
)


def result_or_clear_error(make):
    try:
        game = make()
    except ValueError as error:
        assert re.match(r"components: |the component set|players|.*mine.toml: ", str(error))
    else:
        assert game.new().rollouts(3, "greedy").shape == (3, 2)


@pytest.mark.parametrize("name", BUILT_IN)
@QUICK
@given(data=st.data(), value=VALUES)
@pytest.mark.slow
def test_any_value_anywhere_gives_a_game_or_a_clear_error(name, data, value):
    table = inner = tomllib.loads(small(name))
    while True:
        key = data.draw(st.sampled_from(list(inner) if isinstance(inner, dict) else range(len(inner))))
        if not isinstance(inner[key], dict | list) or data.draw(st.integers(0, 4)) == 4:
            break
        inner = inner[key]
    inner[key] = value
    result_or_clear_error(lambda: BUILT_IN[name](components=table))


@pytest.mark.parametrize("name", BUILT_IN)
@QUICK
@given(start=st.integers(0, 950), length=st.integers(0, 30), junk=st.binary(max_size=4))
@pytest.mark.slow
def test_any_damage_gives_a_game_or_a_clear_error(tmp_path_factory, name, start, length, junk):
    content = small(name).encode()
    result_or_clear_error(
        lambda: load(tmp_path_factory.getbasetemp(), name, content[:start] + junk + content[start + length :])
    )
