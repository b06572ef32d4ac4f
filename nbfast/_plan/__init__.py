"""A fitted model as plain data: a bias, blocks of terms, and the schema of its rows."""
