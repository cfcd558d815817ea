"""What `sweep` and `compare` are made of: planning runs, training them on workers, and comparing them."""
