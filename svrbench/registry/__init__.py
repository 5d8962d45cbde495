"""Find the installed plugins."""

from svrbench.registry.loader import KINDS, Registry, installed

__all__ = ["KINDS", "Registry", "installed"]
