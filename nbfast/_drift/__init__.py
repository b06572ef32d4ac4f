"""Compares new rows with what a model has kept of its training rows."""
