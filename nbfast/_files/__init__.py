"""Model files. docs/file-format.md describes them."""
