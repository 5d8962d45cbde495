"""Benchmark support vector regression: every model, kernel and solver, with certified answers.

The public names load on first use, so that `svrbench --help` and `from svrbench import SVR` pay
only for what they need.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
