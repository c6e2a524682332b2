"""Feature selection with tuned classifiers and scores from rows that no search saw."""

__version__ = "0.1.0"
