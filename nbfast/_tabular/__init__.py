"""The estimators for tables of numbers and categories."""
