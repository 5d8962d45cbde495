"""From what a user brings to scaled training and test rows."""
