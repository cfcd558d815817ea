"""The rules of Maori: components, records, moves and scores. It imports neither `encoding` nor `view`."""
