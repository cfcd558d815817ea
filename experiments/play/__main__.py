from experiments import cli
from experiments.play.command import Settings, run

cli.main("python -m experiments.play", Settings, run)
