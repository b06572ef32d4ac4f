"""What `AutoNB` chooses from its own data: codes, bins, structure and correction tables."""
