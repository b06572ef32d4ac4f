"""Models that come from elsewhere: files, other models, scikit-learn and Dask."""
