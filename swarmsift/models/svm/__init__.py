"""The support vector machine: its solver, and the model built on it."""
