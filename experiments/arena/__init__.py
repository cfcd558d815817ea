"""The machinery behind `experiments.tournament`.

A `schedule` numbers every game of an `event`. A `referee` plays any range of those numbers, in this
process, in local `workers` or on a `cluster`, and the `ledger` writes the games down in order. The
`tally` counts them deal by deal, and `results` turns the counts into `ratings` and `shares`.
"""
