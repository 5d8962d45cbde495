"""A fitted model with its preprocessing, and the file that holds it."""

from svrbench.saved.archive import read

_load_pyfunc = read  # the first release named this module as the loader of its logged models
