"""`python -m experiments.review`: where was a game won and lost? See `docs/analysis.md`."""

from experiments.review.command import Settings, run
from experiments.review.pages import page_of as page_of

__all__ = ["Settings", "run"]
