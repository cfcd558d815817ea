"""The environment adapters, written once for every game."""
