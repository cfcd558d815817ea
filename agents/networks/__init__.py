"""Networks over raw observations, the user's or ours.

A network is made as `Net(game, observation_space, **options)`. It maps a batch of observations to logits,
`(n, actions)`, and values, `(n, players)`, the observer's first and the others' in playing order.
"""
