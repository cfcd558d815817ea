"""Training: the two algorithms, and the loop, log and evaluation that they share."""
