"""Helper processes, which do for a request whatever takes longer as its input grows."""
