"""The rules of Piece Maker: components, records, moves and scores. It imports neither `encoding` nor `view`."""
