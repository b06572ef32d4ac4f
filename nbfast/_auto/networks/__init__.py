"""The structures that only count: naive, tree and averaged."""
