"""A fitted model as plain data, a bias and blocks of terms, and how such a plan is scored and explained."""
