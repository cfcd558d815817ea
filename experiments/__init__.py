"""The commands: train, tournament, replay and play."""
