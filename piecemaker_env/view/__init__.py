"""A Piece Maker position for people: as a picture, as text, and as things to click."""
