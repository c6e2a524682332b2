"""Gradient-boosted trees, by LightGBM. It is imported only when needed, as it brings scikit-learn with it."""

from .model import Boosting

__all__ = ["Boosting"]
