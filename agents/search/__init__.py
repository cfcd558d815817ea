"""Monte Carlo tree search: `tree` is the search itself, and a guide tells it what to try and what a leaf is worth."""
