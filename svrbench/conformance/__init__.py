"""Checks that a plugin keeps its contract, for `svrbench plugins check` and for pytest."""
