from experiments import cli
from experiments.play import Settings, run

cli.main("python -m experiments.play", Settings, run)
