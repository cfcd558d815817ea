"""Maori, as `docs/maori.md` gives it."""

import itertools
from collections import Counter
from dataclasses import dataclass, field, replace

from reference.common import beside, best, cell_name, cells_of, choose, distances, draw, groups, place_move

CLOCKWISE = {"N": "E", "E": "S", "S": "W", "W": "N"}
OPPOSITE = {"N": "S", "E": "W", "S": "N", "W": "E"}
MARKET = [(column, row) for row in range(4) for column in range(4)]
LINES = [
    *([(column, row) for row in (0, 1, 2, 3)] for column in (0, 1, 2, 3)),
    *([(column, row) for column in (3, 2, 1, 0)] for row in (0, 1, 2, 3)),
    *([(column, row) for row in (3, 2, 1, 0)] for column in (3, 2, 1, 0)),
    *([(column, row) for column in (0, 1, 2, 3)] for row in (3, 2, 1, 0)),
]
"""The market spaces that each berth faces, nearest first."""


@dataclass(frozen=True)
class Tile:
    is_land: bool
    edges: frozenset
    wreath: frozenset
    palms: int = 0
    boats: int = 0
    shells: int = 0
    hut: bool = False
    volcano: bool = False

    @classmethod
    def read(cls, count, land="", wreath="", **symbols):
        return cls(bool(land), frozenset("" if land == "whole" else land), frozenset(wreath), **symbols)

    def turns(self):
        """Each different way to lay it, with the fewest quarter turns that give it."""
        found, tile = {}, self
        for turns in range(1 if self.palms else 4):
            found.setdefault(tile, turns)
            edges, wreath = (frozenset(CLOCKWISE[edge] for edge in side) for side in (tile.edges, tile.wreath))
            tile = replace(tile, edges=edges, wreath=wreath)
        return found


@dataclass
class Player:
    shells: int
    laid: dict = field(default_factory=dict)
    stored: Tile | None = None
    small_boat: tuple | None = None

    def fits(self, tile, cell):
        return all(
            (edge in tile.edges) == (OPPOSITE[edge] in self.laid[beside(cell, edge)].edges)
            for edge in "NESW"
            if beside(cell, edge) in self.laid
        )

    def rowing_costs(self):
        return distances(self.small_boat, lambda cell: [other for other in self.laid if touch(cell, other)])

    def islands(self):
        def joined(cell):
            return [beside(cell, edge) for edge in self.laid[cell].edges if beside(cell, edge) in self.laid]

        return groups([cell for cell, tile in self.laid.items() if tile.is_land], joined)

    def is_complete(self, island):
        return all(beside(cell, edge) in self.laid for cell in island for edge in self.laid[cell].edges)

    def after_removal(self):
        """The complete islands, and the tiles that are left when the other islands have been removed."""
        islands = [island for island in self.islands() if self.is_complete(island)]
        land = set().union(*islands)
        return islands, {cell: tile for cell, tile in self.laid.items() if cell in land or not tile.is_land}


def touch(cell, other):
    return max(abs(cell[0] - other[0]), abs(cell[1] - other[1])) == 1


class Maori:
    def __init__(self, components, players, variant, board, discard, rowing):
        self.variant, self.discard, self.rowing = variant, discard, rowing
        self.kinds = [Tile.read(**entry) for entry in components["tiles"]]
        self.pile = Counter({kind: entry["count"] for kind, entry in enumerate(components["tiles"])})
        spaces = cells_of(components["boards"][board]["rows"])
        self.water = {cell for cell, letter in spaces.items() if letter != "#"}
        self.doubled = {cell for cell, letter in spaces.items() if letter == "*"}
        self.printed_boats = components["printed_boats"]
        self.players = [Player(components["starting_shells"]) for _ in range(players)]
        self.supply = components["shells"] - players * components["starting_shells"]
        self.market = {}
        self.berth = None

    def play(self):
        count = len(self.players)
        for space in MARKET:
            self.market[space] = self.kinds[(yield from draw("draw", self.pile, lambda k: not self.kinds[k].volcano))]
        self.berth = yield from choose(count - 1, {f"start {berth}": berth for berth in range(16)})
        passes, first_full = 0, None
        for seat in itertools.cycle(range(count)):
            action, space = yield from self.turn(seat)
            passes = passes + 1 if action == "pass" else 0
            if first_full is None and self.players[seat].laid.keys() == self.water:
                first_full = seat
            if first_full == (seat + 1) % count or passes == 4 * count:
                return
            if action == "take" and self.pile.total():
                self.market[space] = self.kinds[(yield from draw("draw", self.pile))]

    def turn(self, seat):
        player = self.players[seat]
        self.berth, price, action, space = yield from choose(seat, dict(self.sailings(player)))
        self.pay(player, price)
        if action == "take":
            yield from self.lay(seat, self.market.pop(space), may_store=player.stored is None)
        elif action == "unstore":
            tile, player.stored = player.stored, None
            yield from self.lay(seat, tile, may_store=False)
        elif action == "discard" and self.discard == "storage":
            player.stored = None
        elif action == "discard":
            cell = yield from choose(seat, {f"remove {cell_name(cell)}": cell for cell in self.removable(player)})
            del player.laid[cell]
        if self.variant == "advanced" and len(player.laid) >= 2:
            costs = player.rowing_costs() if self.rowing == "after" else dict.fromkeys(player.laid, 0)
            moves = {f"boat {cell_name(cell)}": cell for cell, cost in costs.items() if cost <= player.shells}
            player.small_boat = yield from choose(seat, moves)
            self.pay(player, costs[player.small_boat])
        return action, space

    def sailings(self, player):
        """Each way to begin a turn: its text, then the berth, the price, the action and the market space."""
        free = self.boats(player.laid)
        for steps in range(1, min(16, free + player.shells) + 1):
            berth, fare = (self.berth + steps) % 16, max(0, steps - free)
            for depth, space in enumerate(LINES[berth]):
                tile, left = self.market.get(space), player.shells - fare - depth
                if left < 0 or (tile and tile.volcano):
                    break
                if tile and (player.stored is None or any(self.placings(player, tile, left))):
                    yield f"sail {steps} take {depth}", (berth, fare + depth, "take", space)
            if player.stored and any(self.placings(player, player.stored, player.shells - fare)):
                yield f"sail {steps} unstore", (berth, fare, "unstore", None)
            if player.stored if self.discard == "storage" else self.removable(player):
                yield f"sail {steps} discard", (berth, fare, "discard", None)
            yield f"sail {steps} pass", (berth, fare, "pass", None)

    def placings(self, player, tile, shells):
        """Each way to lay a tile: its text, then the space, the tile as turned and the price of rowing."""
        empty = self.water - player.laid.keys()
        if player.small_boat is None:
            prices = dict.fromkeys(empty, 0)
        else:
            stops = player.rowing_costs() if self.rowing == "before" else {player.small_boat: 0}
            prices = {
                cell: min((cost for stop, cost in stops.items() if touch(stop, cell)), default=shells + 1)
                for cell in empty
            }
        for turned, turns in tile.turns().items():
            for cell, price in prices.items():
                if price <= shells and player.fits(turned, cell):
                    yield place_move(cell, turns), (cell, turned, price)

    def lay(self, seat, tile, may_store):
        player = self.players[seat]
        moves = dict(self.placings(player, tile, player.shells))
        placing = yield from choose(seat, {**moves, "store": None} if may_store else moves)
        if placing is None:
            player.stored = tile
            return
        cell, player.laid[cell], price = placing
        self.pay(player, price)
        self.pay(player, -min(tile.shells, self.supply))
        if self.variant == "expert" or (self.variant == "advanced" and player.small_boat is None):
            player.small_boat = cell

    def removable(self, player):
        return player.laid.keys() - {player.small_boat}

    def pay(self, player, shells):
        player.shells -= shells
        self.supply += shells

    def boats(self, tiles):
        return self.printed_boats + sum(tile.boats for tile in tiles.values())

    def scores(self):
        islands, kept = zip(*(player.after_removal() for player in self.players), strict=True)
        scores = list(map(self.board_points, islands, kept))
        for seat in best([self.boats(tiles) for tiles in kept]):
            doubled = sum(tile.boats for cell, tile in kept[seat].items() if cell in self.doubled)
            scores[seat] += self.boats(kept[seat]) + doubled
        for seat in best([player.shells for player in self.players]):
            scores[seat] += self.players[seat].shells
        return scores

    def board_points(self, islands, kept):
        points = -len(self.water - kept.keys())
        for island in islands:
            palms = sum(kept[cell].palms * (2 if cell in self.doubled else 1) for cell in island)
            points += palms * (2 if any(kept[cell].hut for cell in island) else 1)
        for cell, tile in kept.items():
            east = kept.get(beside(cell, "E"))
            if "E" in tile.wreath and east and "W" in east.wreath:
                points += 10
        return points

    def winners(self, scores):
        return best([(score, player.shells) for score, player in zip(scores, self.players, strict=True)])
