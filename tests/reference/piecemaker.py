"""Piece Maker, as `docs/piecemaker.md` gives it. A piece, like a board, maps cells to letters."""

import itertools
from collections import Counter
from dataclasses import dataclass, field

from reference.common import beside, best, cells_of, choose, draw, groups, place_move

ELEMENTS = {"fire": "F", "water": "W", "wood": "T", "earth": "E"}
STAR = "*"


def turns_of(piece):
    """Each different way to lay a piece, by the fewest quarter turns that give it."""
    found = {}
    for turns in range(4):
        if piece not in found.values():
            found[turns] = piece
        bottom = max(row for _, row in piece)
        piece = {(bottom - row, column): letter for (column, row), letter in piece.items()}
    return found


@dataclass
class Player:
    board: dict = field(default_factory=dict)
    held: dict | None = None
    singles: list = field(default_factory=list)
    points: int = 0

    def chains(self, letter):
        """The length of each chain of one element."""
        cells = {cell for cell in self.board if self.board[cell] == letter}
        return [len(chain) for chain in groups(cells, lambda cell: {beside(cell, edge) for edge in "NESW"} & cells)]


class PieceMaker:
    def __init__(self, components, players, chains):
        self.chains = chains
        self.cells = set(itertools.product(range(components["board_size"]), repeat=2))
        self.pieces = [
            {cell: letter for cell, letter in cells_of(entry["rows"]).items() if letter != "."}
            for entry in components["pieces"]
        ]
        self.singles = [{(0, 0): entry["element"]} for entry in components["singles"]]
        self.piece_pile = Counter({kind: entry["count"] for kind, entry in enumerate(components["pieces"])})
        self.single_pile = Counter({kind: entry["count"] for kind, entry in enumerate(components["singles"])})
        self.card_piles = {
            pile["shortest"]: Counter(card["points"] for card in pile["cards"] for _ in range(card["count"]))
            for pile in components["piles"]
        }
        self.players = [Player() for _ in range(players)]
        self.display = {1: None, 2: None, 3: None}

    def play(self):
        seats = range(len(self.players))
        yield from self.deal_singles()
        for seat in itertools.cycle(seats):
            for slot, piece in self.display.items():
                if piece is None and self.piece_pile.total():
                    self.display[slot] = self.pieces[(yield from draw("draw", self.piece_pile))]
            if all(map(self.is_skipped, self.players)):
                break
            if not self.is_skipped(self.players[seat]):
                yield from self.turn(seat)
        yield from self.deal_singles()
        for seat in seats:
            yield from self.lay_singles(seat)
        for seat in seats:
            yield from self.declare_stars(seat)
            yield from self.draw_cards(self.players[seat])

    def deal_singles(self):
        for player in self.players:
            player.singles.append(self.singles[(yield from draw("deal", self.single_pile))])

    def placings(self, player, piece):
        """Each way to lay a piece: its text, and the cells that it fills."""
        empty = self.cells - player.board.keys()
        for turns, turned in turns_of(piece).items():
            for left, top in self.cells:
                if all((left + column, top + row) in empty for column, row in turned):
                    filled = {(left + column, top + row): letter for (column, row), letter in turned.items()}
                    yield place_move((left, top), turns), filled

    def fits(self, player, piece):
        return piece is not None and any(self.placings(player, piece))

    def is_skipped(self, player):
        return not any(self.fits(player, piece) for piece in (*self.display.values(), player.held))

    def turn(self, seat):
        player = self.players[seat]
        may_hold = player.held is None
        moves = {
            f"take {slot}": slot
            for slot, piece in self.display.items()
            if piece and (may_hold or self.fits(player, piece))
        }
        slot = yield from choose(seat, {**moves, "unhold": None} if self.fits(player, player.held) else moves)
        if slot is None:
            piece, player.held = player.held, None
        else:
            piece, self.display[slot] = self.display[slot], None
        moves = dict(self.placings(player, piece))
        filled = yield from choose(seat, {**moves, "hold": None} if may_hold else moves)
        if filled is None:
            player.held = piece
        else:
            player.board.update(filled)

    def lay_singles(self, seat):
        player = self.players[seat]
        left = dict(enumerate(player.singles, 1))
        while left and player.board.keys() != self.cells:
            single = left.pop((yield from choose(seat, {f"extra {number}": number for number in left})))
            player.board.update((yield from choose(seat, dict(self.placings(player, single)))))

    def declare_stars(self, seat):
        board = self.players[seat].board
        for cell in sorted(board, key=lambda cell: (cell[1], cell[0])):
            if board[cell] == STAR:
                board[cell] = yield from choose(seat, {f"declare {name}": ELEMENTS[name] for name in ELEMENTS})

    def draw_cards(self, player):
        lengths = []
        for letter in ELEMENTS.values():
            chains = sorted(player.chains(letter), reverse=True)
            lengths += chains if self.chains == "all" else chains[:1]
        for length in sorted(lengths, reverse=True):
            reached = [shortest for shortest, pile in self.card_piles.items() if shortest <= length and pile.total()]
            if reached:
                points = yield from draw("card", self.card_piles[max(reached)])
                player.points += points

    def scores(self):
        return [player.points for player in self.players]

    def winners(self, scores):
        return best(scores)
