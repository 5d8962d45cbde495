"""Search each model's and kernel's parameters, by cross-validation inside the training rows."""
