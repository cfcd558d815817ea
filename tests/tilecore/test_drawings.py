"""What every game's picture, choices and explained scores must do, and what each game's must show."""

import itertools
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import agents
from experiments.play.offers import moves_among
from maori_env import Maori
from maori_env.view import art as maori_art
from maori_env.view.drawing import Plan as MaoriPlan
from piecemaker_env import PieceMaker
from piecemaker_env.view import art as piecemaker_art
from piecemaker_env.view.drawing import Plan as PieceMakerPlan
from tilecore.drawing import svg
from tilecore.drawing.panels import LAST_MOVE, counted, mark
from tilecore.drawing.raster import rasterise
from tilecore.kernels.bitboards import COLUMNS, ROW
from tilecore.loading.classes import load_class
from tilecore.state import Dealer

pytestmark = pytest.mark.filterwarnings("error")
DATA = Path(__file__).parents[1] / "data"
MAORI = [
    Maori(),
    Maori(players=5, variant="expert"),
    Maori(players=3, variant="advanced", board="atoll", discard="board", components=DATA / "maori-small.toml"),
    Maori(variant="advanced", rowing="after"),
]
PIECEMAKER = [
    PieceMaker(),
    PieceMaker(players=4, chains="longest"),
    PieceMaker(players=3, components=DATA / "piecemaker-small.toml"),
]


def positions(game, bot="greedy", seed=0):
    state, dealer, player = game.new(), Dealer(game, seed), agents.make(bot, seed)
    dealer.deal(state)
    while not state.is_over:
        yield state.copy()
        state.play(player.act(state))
        dealer.deal(state)
    yield state


def after(state, move):
    state = state.copy()
    state.play(move)
    return state


def bit_named(move):
    column, row = move.split()[1]
    return ROW * (int(row) - 1) + COLUMNS.index(column)


def pixels(*parts, width, height):
    return np.array(rasterise(svg.document(width, height, "", *parts))).astype(int)


@pytest.mark.parametrize("game", MAORI + PIECEMAKER, ids=repr)
@pytest.mark.slow
def test_every_position_is_one_size_of_svg_that_can_share_a_page(game):
    *_, last = positions(game)
    state, pictures = game.new(), [game.new().to_svg()]
    for move in last.moves:
        state.play(move)
        pictures.append(state._repr_svg_())
    assert all(earlier != later for earlier, later in itertools.pairwise(pictures))
    roots = [ElementTree.fromstring(picture) for picture in pictures]
    assert len({(root.get("width"), root.get("height")) for root in roots}) == 1
    assert not any(word in picture for picture in pictures for word in (" id=", " class=", "<style", "href"))


@pytest.mark.parametrize("bot", ["greedy", "random"])
@pytest.mark.parametrize("game", MAORI + PIECEMAKER, ids=repr)
def test_choices_are_the_legal_moves_each_in_a_place_of_its_own(game, bot):
    _, _, width, height = map(float, ElementTree.fromstring(game.new().to_svg()).get("viewBox").split())
    for state in list(positions(game, bot))[:-1]:
        choices = game.choices(state)
        assert sorted(move.name for move in moves_among(choices)) == sorted(state.legal_moves())
        for step in choices:
            boxes = [choice.box for choice in (*choices, *step.then) if choice.box]
            assert len(set(boxes)) == len(boxes)
            assert all(0 <= x <= width - w and 0 <= y <= height - h for x, y, w, h in boxes)


@pytest.mark.parametrize("game", MAORI + PIECEMAKER, ids=repr)
def test_the_parts_of_a_score_add_up(game):
    for seed in range(3):
        for state in list(positions(game, seed=seed))[::-9]:
            assert [sum(game.explain_score(state, seat).values()) for seat in range(game.players)] == state.scores()


@pytest.mark.parametrize("game", [MAORI[2], PIECEMAKER[0]], ids=repr)
def test_a_game_from_a_typed_position_is_drawn_and_scored_as_the_whole_game_is(game):
    states = list(positions(game))
    for first in [*range(1, len(states) - 3, 5), len(states) - 2]:
        typed = game.from_toml(states[first].to_toml())
        for later in states[first + 1 : first + 4]:
            for move in later.moves[len(states[first].moves) + len(typed.moves) :]:
                typed.play(move)
            marks = [[line for line in each.to_svg().splitlines() if LAST_MOVE in line] for each in (typed, later)]
            assert marks[0] == marks[1] or later is states[first + 1]
            assert [sum(game.explain_score(typed, seat).values()) for seat in range(game.players)] == later.scores()


def test_a_piecemaker_chain_is_named_with_its_own_card():
    cards = {4: 3, 5: 3, 6: 6, 7: 6, 8: 10, 9: 10}
    *_, state = positions(PieceMaker())
    parts = state.game.explain_score(state, 1)
    assert len(parts) > 1
    for name, points in parts.items():
        assert points == sum(cards.get(int(length), 15) for length in name.partition(" of ")[2].split(", "))


@pytest.mark.parametrize("game", MAORI, ids=repr)
def test_a_price_is_what_the_move_costs(game):
    prices = set()
    for state in list(positions(game, "random", seed=1))[:40]:
        for choice in moves_among(game.choices(state)):
            if choice.name.startswith(("sail", "boat")):
                before, later = (
                    s.position[0]["seats"][state.player]["shells"] for s in (state, after(state, choice.name))
                )
                prices.add(price := int(before - later))
                assert choice.note in ((counted(price, "shell"),) if price else ("free", ""))
    assert len(prices) > 2


@pytest.mark.parametrize("game", MAORI, ids=repr)
def test_a_maori_tile_is_clicked_previewed_and_marked_where_it_lands(game):
    plan, seen = MaoriPlan(game), 0
    for state in list(positions(game))[:-1]:
        for choice in moves_among(game.choices(state))[::5]:
            if choice.name.startswith("place"):
                picture = after(state, choice.name).to_svg()
                assert choice.box == plan.boards[state.player].cell(bit_named(choice.name))
                assert choice.preview in picture and choice.preview not in state.to_svg()
                assert mark(choice.box) in picture
                seen += 1
            elif " take " in choice.name:
                assert mark(choice.box) in after(state, choice.name).to_svg()
    assert seen > 5


def test_a_piece_is_previewed_and_marked_where_it_lands():
    game = PieceMaker()
    state = list(positions(game))[1]
    choice, board = game.choices(state)[-2].then[9], PieceMakerPlan(game).boards[0]
    previewed = np.array(rasterise(state.to_svg().replace("</svg>", choice.preview + "</svg>")))
    laid = after(state, choice.name).to_svg()
    drawn = np.array(rasterise(laid))
    samples = [board.cell(ROW * row + column).inset(7) for row in range(7) for column in range(7)]
    colours = [[tuple(image[int(box.y + box.height), int(box.x)]) for box in samples] for image in (previewed, drawn)]
    assert " r" in choice.name and colours[0] == colours[1] and len(set(colours[0])) > 2
    assert laid.count(f'stroke="{LAST_MOVE}"') == 2  # The piece and the key.


@pytest.mark.parametrize("game", MAORI + PIECEMAKER, ids=repr)
def test_every_picture_has_a_key(game):
    root = ElementTree.fromstring(game.new().to_svg())
    heights = {text.text: float(text.get("y")) for text in root.iterfind(".//{*}text")}
    assert heights["Key"] < heights["The last move"] < float(root.get("height")) - 20


def test_land_crosses_every_edge_at_the_same_points():
    lands = ["".join(edges) for count in range(1, 5) for edges in itertools.combinations("NESW", count)]
    side = maori_art.TILE
    row = (svg.at((n + 0.5) * side, side / 2, maori_art.tile({"land": land})) for n, land in enumerate(lands))
    image = pixels(*row, width=side * len(lands), height=side)
    is_land = image[..., 0] > image[..., 2]
    for land, tile in zip(lands, np.split(is_land, len(lands), axis=1), strict=True):
        for edge, strip in zip("NESW", (tile[1], tile[:, -2], tile[-2], tile[:, 1]), strict=True):
            assert abs(strip.sum() - (50 if edge in land else 0)) <= 2, (land, edge)


@pytest.mark.parametrize("symbol", ["palms", "boats", "shells"])
def test_every_count_of_a_symbol_looks_different(symbol):
    assert len({maori_art.tile({"land": "whole", symbol: count}) for count in range(10)}) == 10


def test_elements_differ_without_their_colours():
    side = piecemaker_art.CELL
    cells = [
        pixels(svg.at(side / 2, side / 2, piecemaker_art.cell(letter)), width=side, height=side) for letter in "FWTE*"
    ]
    symbols = [cell[..., 1] > 210 for cell in cells]
    assert all((first != second).sum() > 80 for first, second in itertools.combinations(symbols, 2))


def test_words_stay_words():
    words = '<script>"&</script>'
    root = ElementTree.fromstring(svg.document(10, 10, words, svg.text(0, 0, words)))
    assert root.get("aria-label") == root[-1].text == words


def test_a_game_without_a_drawing_says_so():
    state = load_class(str(DATA / "pebbles.py"), "Plain")().new()
    assert state._repr_svg_() is None
    with pytest.raises(ValueError, match="needs a drawing, and .*Plain has none"):
        state.to_svg()
