"""Monte Carlo tree search, for any game and any number of players. See `docs/search.md`.

`tree` holds the nodes, and `simulation` the steps that every search takes. A search is put together
from three parts, each a few kernels that stand in for hooks: one of the `evaluators`, a `selection`
rule, and a strategy for the `root`. `agent` spends a budget on it.
"""
