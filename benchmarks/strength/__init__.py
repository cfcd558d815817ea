"""How strong the built-in bots are: their `ladder`, the `champion`'s matches, and its `chances`."""
