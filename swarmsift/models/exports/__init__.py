"""A fitted pipeline as a file that needs no swarmsift."""
