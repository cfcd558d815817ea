"""`python -m experiments.play`: a person against bots, in the browser or the terminal."""
