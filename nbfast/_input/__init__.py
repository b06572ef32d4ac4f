"""Turns what users pass into what the kernels read, and says what is wrong with the rest."""
