"""Where results are kept: the local journal of fits, and the MLflow store and its UI."""
