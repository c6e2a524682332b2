"""/v1/comparisons: several optimizers on the same tables and splits."""
