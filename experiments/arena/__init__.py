"""The machinery behind `experiments.tournament`.

A `schedule` numbers every game of an `event`. A `referee` plays any range of those numbers, on one of the
`workers`, and the `games_file` takes the games in order. The `tally` counts them deal by deal, `results`
turns the counts into ratings and intervals, and `display` and `notes` put those in words.
"""
