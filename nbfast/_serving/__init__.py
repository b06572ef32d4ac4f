"""What runs a plan on a matrix, a table or texts, and explains its answers."""
