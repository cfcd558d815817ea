"""`report.html` for a training run and for a tournament. Each is one file that works offline."""

from experiments.reports.tournament import write_tournament_report
from experiments.reports.training import write_training_report

__all__ = ["write_tournament_report", "write_training_report"]
