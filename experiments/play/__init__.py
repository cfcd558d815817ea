"""`python -m experiments.play`: a person against bots, in the browser or the terminal."""

from experiments.play.command import Settings, run

__all__ = ["Settings", "run"]
