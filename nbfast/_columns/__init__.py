"""The kinds of column that a table model knows, and how a column gets its kind."""
