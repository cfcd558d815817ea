"""OpenSpiel's own MCTS plays Piece Maker against our greedy bot."""

import numpy as np
from open_spiel.python.algorithms import mcts

import agents
import piecemaker_env

game, rng = piecemaker_env.openspiel_game(), np.random.RandomState(0)
theirs = mcts.MCTSBot(game, 2, max_simulations=10, evaluator=mcts.RandomRolloutEvaluator(1, rng), random_state=rng)
ours = agents.make("greedy", seed=0)

state = game.new_initial_state()
while not state.is_terminal():
    if state.is_chance_node():
        outcomes, odds = zip(*state.chance_outcomes(), strict=True)
        state.apply_action(rng.choice(outcomes, p=odds))
    else:
        state.apply_action(theirs.step(state) if state.current_player() == 0 else ours.act(state.state))
print(f"scores {state.state.scores()}, returns {state.returns()}")
