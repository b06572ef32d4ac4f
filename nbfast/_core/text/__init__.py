"""Tokens, vocabularies, and the counts and weights of texts."""
