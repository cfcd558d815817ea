"""A Piece Maker score, chain by chain."""

from typing import NamedTuple

from piecemaker_env.engine.board import first_chain
from piecemaker_env.engine.layout import ELEMENT_NAMES, ELEMENTS, NOTHING, SCORING
from tilecore import State
from tilecore.compiled import compiled
from tilecore.kernels.bitboards import bits_of
from tilecore.state import rewound


class Chain(NamedTuple):
    element: int
    bits: list[int]


def scoring_chains(state: State, seat: int) -> list[Chain]:
    """The chains that are owed a card as the board stands, in the order in which they draw."""
    rules, chains = compiled(state.game).rulebook[0], []
    for element, cells in enumerate(state.position[0]["seats"][seat]["layers"][:ELEMENTS].tolist()):
        own = []
        while cells:
            chain = compiled(state.game).engine[first_chain](cells)
            cells ^= chain
            if rules["pile_of_length"][chain.bit_count()] != NOTHING:
                own.append(Chain(element, bits_of(chain)))
        chains += _longest_first(own)[: 1 if rules["longest_only"] else None]
    return _longest_first(chains)


def _longest_first(chains: list[Chain]) -> list[Chain]:
    return sorted(chains, key=lambda chain: -len(chain.bits))


def _cards_drawn(state: State, seat: int) -> list[int]:
    """A position keeps only the sum of a seat's cards, so the game is played again."""
    if not state.scores()[seat]:
        return []
    earlier = rewound(state)
    cards: list[int] = []
    for move in state.moves:
        position = earlier.position[0]
        is_own_card = position["phase"] == SCORING and position["mover"] == seat
        earlier.play(move)
        if is_own_card:
            cards.append(earlier.scores()[seat] - sum(cards))
    return cards


def explain_score(state: State, seat: int) -> dict[str, int]:
    if rewound(state).scores()[seat]:  # The game began at a position that gives only the sum of these cards.
        return {"chains": state.scores()[seat]}
    # Once a chain finds no card, nor does any shorter one, so the cards go to the first chains.
    paid = list(zip(scoring_chains(state, seat), _cards_drawn(state, seat), strict=False))
    parts = {}
    for element in dict.fromkeys(chain.element for chain, _ in paid):
        lengths, points = zip(
            *((str(len(chain.bits)), card) for chain, card in paid if chain.element == element), strict=True
        )
        parts[f"{ELEMENT_NAMES[element]} chain{'s' * (len(lengths) > 1)} of {', '.join(lengths)}"] = sum(points)
    return parts
