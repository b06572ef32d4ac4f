"""Reads users' rows, frames and labels."""
