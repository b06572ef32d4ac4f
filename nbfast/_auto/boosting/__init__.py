"""The default structure: a naive Bayes score, and tables that are boosted on its errors."""
