"""The five estimators of scikit-learn, on numeric matrices."""
