"""`check_game`: the `checker` plays a game, through `probes` that watch each kernel."""
