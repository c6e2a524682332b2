"""Feature selection with tuned classifiers and scores from rows that no search saw."""

__version__ = "0.1.0"
__all__ = ["SwarmSelector"]


def __getattr__(name: str) -> type:
    """On first use, since the command line must start without scikit-learn."""
    if name not in __all__:
        raise AttributeError(name)
    from .selector import SwarmSelector

    return SwarmSelector
