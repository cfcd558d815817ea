"""The value network, the search that it guides, and the self-play that trains it."""
