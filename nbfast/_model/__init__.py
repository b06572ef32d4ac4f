"""What a fitted estimator holds: the model, its attributes, its live form and its file."""
