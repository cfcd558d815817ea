"""Bots from outside Tilelab: programs in any language, and the models of Stable-Baselines3."""
