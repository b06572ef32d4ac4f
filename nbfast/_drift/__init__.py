"""Compares new rows with what a model knows of its training rows."""
