"""A Piece Maker position as numbers, for environments, bots and networks. Encoders share only `measures`."""
