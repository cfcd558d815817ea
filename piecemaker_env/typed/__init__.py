"""Positions as TOML, for people to type."""
