"""Compiled code for any game. A game fills in the `hooks`, and the rest is written once in terms of them."""
