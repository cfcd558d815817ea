"""Plain, slow rules for each game, written from its page in `docs/` and sharing no code with its engine.

Each game is a generator, `play()`, that reads like a rule book: it yields whose move it is with the moves on offer,
and is sent the one that was played.
"""
