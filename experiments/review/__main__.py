from experiments import cli
from experiments.review.command import Settings, run

cli.main("python -m experiments.review", Settings, run)
