"""A fitted model with its preprocessing, and the file that holds it."""

from svrbench.saved.archive import load

_load_pyfunc = load  # the first release named this module as the loader of its logged models
