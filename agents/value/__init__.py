"""The value network, the evaluator that it makes for the search, and the self-play that trains it."""
