"""The support vector machine: its solver, and the model built on it."""

from .model import RbfSvm

__all__ = ["RbfSvm"]
