"""Shows what the store has recorded: each check's trend, and a report in one HTML file."""
