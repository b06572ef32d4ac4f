"""Each family of statistics: how it adds rows, takes them back, and is estimated."""
