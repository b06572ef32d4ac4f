"""Texts as counts: their statistics, their fit and their plan."""
