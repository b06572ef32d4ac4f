"""The estimators. Each is its parameters, a way to count rows, and a function from statistics to a plan."""
