"""Regressors that are no SVR, to show whether an SVR is the right tool."""
