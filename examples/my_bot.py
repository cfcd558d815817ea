"""A bot of your own. Try `python -m experiments.tournament maori examples/my_bot.py:FlatMonteCarlo greedy`."""

from experiments import tournament
from tilecore import State


class FlatMonteCarlo:
    """Plays the move after which greedy rollouts score best."""

    def __init__(self, rollouts: str = "8") -> None:
        self.rollouts = int(rollouts)  # Options arrive as text.

    def act(self, state: State) -> str:
        def mean_score(move: str) -> float:
            after = state.copy()
            after.play(move)
            return after.rollouts(self.rollouts, "greedy", seed=len(state.moves))[:, state.player].mean()

        return max(state.legal_moves(), key=mean_score)


if __name__ == "__main__":
    tournament.run(
        tournament.Settings("maori", (f"{__file__}:FlatMonteCarlo:rollouts=2", "greedy"), games=4, workers=1)
    )
