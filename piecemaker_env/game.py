"""The game of Piece Maker: its options, and the parts that make it up."""

from typing import Literal

from piecemaker_env import (
    breakdown,
    choices,
    drawing,
    features,
    inputs,
    notation,
    observations,
    rules,
    scoring,
    tables,
    text,
    worth,
)
from piecemaker_env.components import FORMAT, SINGLES_EACH
from piecemaker_env.layout import SLOTS
from tilecore import Game, Setup
from tilecore.components import ComponentSource


class PieceMaker(Game):
    """Draft pieces and pack them into long chains of one element. See `docs/piecemaker.md`."""

    players: int = 2
    chains: Literal["all", "longest"] = "all"
    components: ComponentSource = None

    name = "piecemaker"
    _component_format = FORMAT
    kernels = (
        rules.legal,
        rules.play,
        rules.odds,
        rules.pile,
        rules.is_opening,
        scoring.score,
        worth.worths,
        observations.observe,
        features.features,
        inputs.inputs,
        features.forecast,
    )
    to_text = staticmethod(text.to_text)
    to_svg = staticmethod(drawing.to_svg)
    choices = staticmethod(choices.choices)
    explain_score = staticmethod(breakdown.explain_score)
    why_illegal = staticmethod(notation.why_illegal)

    def setup(self) -> Setup:
        rulebook = tables.build_rules(self.options, self._component_data)
        cells, best_card = rulebook["cells"].item(), rulebook["card_points"].max().item()
        moves_a_cell = 7  # Draw, take, hold, unhold, place, declare and card, if every piece were one cell.
        return Setup(
            rules=rulebook,
            start=tables.build_start(rulebook[0]),
            action_names=notation.action_names(rulebook[0]),
            outcome_names=notation.outcome_names(self._component_data),
            observation=observations.observation_shapes(self.players, self._component_data),
            max_margin=max(1, min(rulebook["all_points"].item(), cells * best_card)),
            max_moves=SLOTS + self.players * ((cells + 1) * moves_a_cell + SINGLES_EACH),
            feature_count=features.FEATURE_COUNT,
            input_count=inputs.INPUT_COUNT,
            typical_margin=rulebook["best_card"].item(),
            typical_worth=8,
        )
