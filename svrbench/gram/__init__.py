"""Kernel evaluation, and the Gram matrix that is computed only as far as a solver asks for it."""
