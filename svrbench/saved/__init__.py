"""A fitted model with its preprocessing, and the file that holds it."""

from svrbench.saved.archive import load

_load_pyfunc = load  # logged MLflow models name this module as their loader, so it must stay
