"""Several optimizers on equal terms, and the statistics of their runs."""
