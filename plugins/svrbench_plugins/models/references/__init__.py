"""Regressors that are no SVR, from scikit-learn, to show whether an SVR is the right tool."""
