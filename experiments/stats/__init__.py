"""Intervals, ratings and tests, for training, tournaments and benchmarks alike."""
