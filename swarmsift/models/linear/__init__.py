"""Linear models with an L2 penalty and a free intercept: logistic regression for classes, ridge for numbers."""

from .model import Logistic, Ridge

__all__ = ["Logistic", "Ridge"]
