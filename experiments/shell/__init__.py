"""What every command needs of its terminal: printing, signals, and placing a user's bug."""
