"""What both rule books share. A cell is `(column, row)`, counted from the top left."""

from typing import NamedTuple

CHANCE = "chance"
STEPS = {"N": (0, -1), "E": (1, 0), "S": (0, 1), "W": (-1, 0)}


class Turn(NamedTuple):
    player: int | str
    moves: dict
    """By their text. For chance, each value is the outcome's weight."""


def choose(player, moves):
    """Offer a player some moves, and give what the chosen one stands for."""
    return moves[(yield Turn(player, moves))]


def draw(verb, pile, allowed=lambda kind: True):
    """Have chance take one thing out of a `Counter`, and give it."""
    kinds = {f"{verb} {kind}": kind for kind, count in pile.items() if count and allowed(kind)}
    kind = kinds[(yield Turn(CHANCE, {move: pile[kind] for move, kind in kinds.items()}))]
    pile[kind] -= 1
    return kind


def cell_name(cell):
    return f"{'abcdefg'[cell[0]]}{cell[1] + 1}"


def place_move(cell, turns):
    return f"place {cell_name(cell)}" + (f" r{turns}" if turns else "")


def beside(cell, edge):
    return cell[0] + STEPS[edge][0], cell[1] + STEPS[edge][1]


def cells_of(rows):
    return {(column, row): letter for row, line in enumerate(rows) for column, letter in enumerate(line)}


def distances(start, neighbours):
    """The fewest steps to each cell that can be reached."""
    found, queue = {start: 0}, [start]
    for cell in queue:
        for other in neighbours(cell):
            if other not in found:
                found[other] = found[cell] + 1
                queue.append(other)
    return found


def groups(cells, neighbours):
    """The connected groups among some cells."""
    left, found = set(cells), []
    while left:
        found.append(set(distances(min(left), neighbours)))
        left -= found[-1]
    return found


def best(ranks):
    return [seat for seat, rank in enumerate(ranks) if rank == max(ranks)]
