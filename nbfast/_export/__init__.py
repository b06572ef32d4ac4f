"""Writes a plan as SQL or as an ONNX graph. program.py says what is computed, and sql.py and onnx.py say how."""
