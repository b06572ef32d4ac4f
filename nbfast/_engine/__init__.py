"""Counting and scoring on threads, and the statistics between them."""
