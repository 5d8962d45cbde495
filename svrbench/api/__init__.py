"""What a plugin subclasses: `Model`, `Baseline`, `Kernel`, `Backend` and `Dataset`."""
