"""Compiling hot loops with Numba, caching their machine code, and running them on all cores."""
