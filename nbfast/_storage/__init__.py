"""The parts of a model file: the container, and the values in it. docs/file-format.md describes the format."""
