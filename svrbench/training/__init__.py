"""Preprocessing: what is learnt from the training rows, and applied to any rows."""
