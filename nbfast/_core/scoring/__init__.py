"""Compiles a plan, scores with it and explains it."""
