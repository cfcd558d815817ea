"""Component sets drawn at random within the documented limits, to reach what no stored set does."""


def _edges(rng, chance):
    return "".join(edge for edge in "NESW" if rng.random() < chance)


def _maori_tile(rng):
    land = rng.choice(["", "whole", _edges(rng, 0.3), _edges(rng, 0.5)])
    symbols = {
        "land": land,
        "wreath": _edges(rng, 0.3),
        "palms": rng.choice([0, 0, 1, 9]) if land else 0,
        "hut": bool(land) and rng.random() < 0.3,
        "boats": rng.choice([0, 0, 0, 1, 9]),
        "shells": rng.choice([0, 0, 2, 9]),
    }
    return {"count": rng.randint(2, 5), **{name: value for name, value in symbols.items() if value}}


def _grid(rng, letters, height, width):
    return ["".join(rng.choices(letters, k=width)) for _ in range(height)]


def _maori_board(rng, letters):
    rows = _grid(rng, letters, *rng.choice([(1, 7), (7, 2), (2, 2), (3, 4), (7, 7)]))
    return {"max_players": 5, "rows": [*rows[:-1], rows[-1][:-1] + "."]}


def maori(rng):
    starting = rng.randint(0, 6)
    tiles = [_maori_tile(rng) for _ in range(rng.randint(8, 16))]
    tiles.insert(rng.randrange(len(tiles)), {"count": rng.randint(1, 6), "volcano": True})
    return {
        "game": "maori",
        "name": "random",
        "shells": 5 * starting + rng.randint(1, 10),
        "starting_shells": starting,
        "printed_boats": rng.randint(1, 4),
        "tiles": tiles,
        "boards": {"ocean": _maori_board(rng, "....#"), "atoll": _maori_board(rng, "..**#")},
    }


def _piece(rng, board_size):
    while True:
        rows = _grid(rng, "FFFFWWTE*...", rng.randint(1, min(3, board_size)), rng.randint(1, board_size))
        outer = rows[0], rows[-1], [row[0] for row in rows], [row[-1] for row in rows]
        if all(set(line) != {"."} for line in outer):
            return {"count": rng.randint(1, 4), "rows": rows}


def piecemaker(rng):
    size = rng.choice([2, 3, 4, 6, 7])
    return {
        "game": "piecemaker",
        "name": "random",
        "board_size": size,
        "pieces": [_piece(rng, size) for _ in range(rng.randint(1, 14))],
        "singles": [{"count": rng.randint(2, 3), "element": element} for element in rng.choices("FWTE*", k=4)],
        "piles": [
            {
                "shortest": shortest,
                "cards": [{"count": rng.randint(1, 3), "points": rng.randint(1, 6)} for _ in range(rng.randint(1, 3))],
            }
            for shortest in sorted(rng.sample(range(1, 9), rng.randint(1, 4)))
        ],
    }
