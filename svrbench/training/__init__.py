"""From training rows to a fitted model: preprocessing, and the solve."""
