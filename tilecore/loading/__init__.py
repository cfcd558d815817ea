"""Importing a user's own class, and the modules beside it."""
