"""A Maori position as a picture."""

from maori_env.engine.actions import DISCARD, FIRST_PLACE, UNSTORE, choice_of, is_sailing
from maori_env.engine.components import MARKET_SIDE
from maori_env.engine.layout import BERTHS, NOTHING, SAILING, TURNS
from maori_env.engine.notation import TASKS
from maori_env.engine.rules import free_steps
from maori_env.engine.scoring import kept_tiles
from maori_env.engine.tables import turned
from maori_env.view import art
from maori_env.view.art import TILE
from tilecore import Game, State
from tilecore.compiled import compiled, component_data
from tilecore.drawing import svg
from tilecore.drawing.panels import HEADER, Grid, Key, Panels, counted, mark, well
from tilecore.drawing.svg import FADED_INK, Box
from tilecore.jit import Array, kernel
from tilecore.kernels.bitboards import ROW, bits_of
from tilecore.kernels.hooks import MAX_ACTIONS
from tilecore.state import history, run

_QUAY = 40  # The water round the market, where the berths are.
_HARBOUR = MARKET_SIDE * TILE + 2 * _QUAY
_MARGIN, _SIDEBAR = 14, TILE + 36
_KEY = (
    (art.PALM, "Palm: 1 point, on a complete island"),
    (art.HUT, "Hut: doubles the palms of its island"),
    (art.WREATH, "Wreath: 10 points for two halves side by side"),
    (art.BOAT, "Boat: a free step. The most boats score 1 each"),
    (art.SHELL, "Shell: pays for steps and depth. The most score 1 each"),
    (svg.at(0, 0, art.space("."), scale=0.36), "Empty space: -1 point, as is a tile of an incomplete island"),
    (svg.at(0, 0, art.SHIP, scale=0.9), "The ship: sails clockwise round the market"),
    (svg.at(0, 0, art.VOLCANO, scale=0.5), "Volcano: cannot be taken, and blocks the tiles behind it"),
)


def key_to(game: Game) -> Key:
    key = list(_KEY)
    if game.options["variant"] != "basic":
        key.append((art.SMALL_BOAT, "Small boat: the next tile must touch its space"))
    if "*" in "".join(component_data(game)["boards"][game.options["board"]]["rows"]):
        key.append((art.DOUBLED, "Atoll: palms and boats score double"))
    return key


class Plan:
    """Where everything lies in one game's picture."""

    def __init__(self, game: Game) -> None:
        self.rows: list[str] = component_data(game)["boards"][game.options["board"]]["rows"]
        rows, columns = len(self.rows), len(self.rows[0])
        width = max(_HARBOUR + _MARGIN, columns * TILE + 2 * _MARGIN) + _SIDEBAR
        height = HEADER + max(_HARBOUR, rows * TILE + _MARGIN) + _MARGIN
        self.panels = Panels(game.players, width, height, key_to(game))
        self.market = Grid(_play_area(self.panels.table, _MARGIN), MARKET_SIDE, MARKET_SIDE, TILE)
        self.boards = [Grid(_play_area(panel, 2 * _MARGIN), rows, columns, TILE) for panel in self.panels.seats]
        self.hand = _pocket(self.panels.table)
        self.storages = [_pocket(panel) for panel in self.panels.seats]

    def market_space(self, space: int) -> Box:
        row, column = divmod(space, MARKET_SIDE)
        return self.market.cell(ROW * row + column)

    def berth(self, berth: int) -> Box:
        side, along = divmod(berth, MARKET_SIDE)
        length = self.market.box.width
        forth, back = along * TILE, length - (along + 1) * TILE
        return self.market.box.part(
            *(
                (forth, -_QUAY, TILE, _QUAY),
                (length, forth, _QUAY, TILE),
                (back, length, TILE, _QUAY),
                (-_QUAY, back, _QUAY, TILE),
            )[side]
        )


def _play_area(panel: Box, left: int) -> Box:
    return panel.part(left, HEADER, panel.width - left - _SIDEBAR, panel.height - HEADER - _MARGIN)


def _pocket(panel: Box) -> Box:
    return panel.part(panel.width - (_SIDEBAR + TILE) / 2 - 4, HEADER + 36, TILE + 8, TILE + 8)


@kernel
def _boats_and_kept_tiles(rulebook: Array, position: Array, number: int) -> tuple[int, int]:
    seat = position[0].seats[number]
    return free_steps(rulebook[0], seat), kept_tiles(seat.board)


def losses(state: State, number: int) -> tuple[int, int]:
    """The tiles of a seat's incomplete islands, as a bitboard, and the number of boats on them."""
    seat, kinds = state.position[0]["seats"][number], component_data(state.game)["tiles"]
    tiles = int(seat["board"]["laid"]) & ~run(_boats_and_kept_tiles, state, number)[1]
    return tiles, sum(kinds[seat["tiles"][bit] // TURNS].get("boats", 0) for bit in bits_of(tiles))


def tile_at(box: Box, game: Game, kind: int, turns: int = 0) -> str:
    return "" if kind == NOTHING else svg.at(*box.centre, art.tile(turned(component_data(game)["tiles"][kind], turns)))


def small_boat_at(space: Box) -> str:
    return svg.at(space.x + TILE - 13, space.y + 13, art.SMALL_BOAT)


def _tally(under: Box, row: int, symbol: str, words: str) -> str:
    x, y = under.centre[0], under.y + under.height + 34 + 66 * row
    return svg.at(x, y, symbol, scale=1.3) + svg.text(x, y + 26, words)


def _table(state: State, plan: Plan, *, numbers_berths: bool) -> str:
    position = state.position[0]
    parts = [svg.rect(plan.market.box.inset(-_QUAY), art.SEA, rx=_QUAY * 0.6)]
    for berth in range(BERTHS):
        x, y = plan.berth(berth).centre
        if berth == position["ship"]:
            parts.append(svg.at(x, y, art.SHIP))
        elif numbers_berths:
            parts.append(svg.text(x, y, berth, 12, FADED_INK))
        else:
            parts.append(svg.at(x, y, art.COURSE, turn=90 * (berth // MARKET_SIDE)))
    for space, kind in enumerate(position["market"].tolist()):
        box = plan.market_space(space)
        # A gap shows that the market's tiles are not joined.
        face = art.space(".") if kind == NOTHING else art.tile(component_data(state.game)["tiles"][kind])
        parts.append(svg.at(*box.centre, face, scale=0.93))
    return svg.group(
        *parts,
        well(plan.hand, "In hand"),
        tile_at(plan.hand, state.game, position["hand"]),
        _tally(plan.hand, 0, art.PILE, f"{position['tiles_left']} in the pile"),
        _tally(plan.hand, 1, art.SHELL, f"{position['supply']} in supply"),
    )


def _seat(state: State, plan: Plan, number: int) -> str:
    seat, board, storage = state.position[0]["seats"][number], plan.boards[number], plan.storages[number]
    boats, _ = run(_boats_and_kept_tiles, state, number)
    lost_tiles, lost_boats = losses(state, number) if state.is_over else (0, 0)
    laid = bits_of(seat["board"]["laid"])
    marks = {ROW * row + column: sign for row, line in enumerate(plan.rows) for column, sign in enumerate(line)}
    parts = [svg.at(*board.cell(bit).centre, art.space(sign)) for bit, sign in marks.items() if bit not in laid]
    for bit in laid:
        box = board.cell(bit)
        parts.append(tile_at(box, state.game, *divmod(int(seat["tiles"][bit]), TURNS)))
        if (lost_tiles >> bit) & 1:
            parts.append(svg.at(*box.centre, art.LOST))
        if marks[bit] == "*":
            parts.append(svg.at(box.x + 11, box.y + 11, art.DOUBLED))
    return svg.group(
        board.coordinates(),
        *parts,
        *(small_boat_at(board.cell(bit)) for bit in bits_of(seat["small_boat"])),
        well(storage, "Storage"),
        tile_at(storage, state.game, seat["stored"]),
        _tally(storage, 0, art.SHELL, counted(seat["shells"], "shell")),
        _tally(storage, 1, art.BOAT, counted(boats - lost_boats, "boat") + f", {lost_boats} lost" * bool(lost_boats)),
    )


def contents(state: State, plan: Plan, *, numbers_berths: bool = True) -> list[str]:
    """What lies on the table, and before each seat."""
    table = _table(state, plan, numbers_berths=numbers_berths)
    return [table, *(_seat(state, plan, number) for number in range(state.game.players))]


def ship_box(state: State, plan: Plan) -> Box:
    return plan.berth(state.position["ship"].item()).inset(1)


def changed_by(state: State, plan: Plan, seat: int, action: int) -> list[Box]:
    """The space or storage that a move changed, if any. The ship has not sailed on since."""
    rules = compiled(state.game).rulebook[0]
    if is_sailing(action):
        choice = choice_of(action)
        if choice < UNSTORE:
            return [plan.market_space(int(rules["facing"][state.position["ship"].item(), choice]))]
        return [plan.storages[seat]] if choice == DISCARD and not rules["discards_laid"] else []
    if action < FIRST_PLACE:
        return []
    return [plan.storages[seat] if action == rules["store"] else plan.boards[seat].cell(bit_of(state.game, action))]


def _changed_last_turn(state: State, plan: Plan) -> list[Box]:
    """The ship's berth, and the space or storage that the latest turn has changed so far."""
    position, actions = state.position[0], [code for code in history(state) if code < MAX_ACTIONS]
    if not actions:
        return []
    has_passed_on = position["phase"] == SAILING and not state.is_over
    seat = (int(position["mover"]) - int(has_passed_on)) % state.game.players
    turn = actions[max((index for index, action in enumerate(actions) if is_sailing(action)), default=0) :]
    # The small boat shows where it is, so a tile's move is the one to mark.
    tile_moves = [action for action in turn if action < compiled(state.game).rulebook[0]["first_boat"]]
    changes = [box for action in tile_moves for box in changed_by(state, plan, seat, action)]
    changes = changes or changed_by(state, plan, seat, turn[-1])
    return [ship_box(state, plan), *changes[-1:], *([] if position["hand"] == NOTHING else [plan.hand])]


def bit_of(game: Game, action: int) -> int:
    """The space that a `place`, `remove` or `boat` names."""
    rules = compiled(game).rulebook[0]
    first = FIRST_PLACE if action < rules["store"] else rules["first_remove"]
    return int(rules["bit_of"][(action - first) % rules["spaces"]])


def to_svg(state: State) -> str:
    plan, task = Plan(state.game), TASKS.get(state.position["phase"].item(), "")
    return plan.panels.picture(state, task, *contents(state, plan), *map(mark, _changed_last_turn(state, plan)))
