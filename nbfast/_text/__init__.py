"""The estimator for raw strings."""
