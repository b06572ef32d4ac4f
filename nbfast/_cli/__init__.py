"""The command `nbfast`: a thin layer over the public calls."""
