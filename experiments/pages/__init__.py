"""What the replay, the reports and the game in the browser share: templates, and positions as data."""
