"""The support vector machine: its solver, and the models built on it."""

from .model import RbfSvm
from .svr import RbfSvr

__all__ = ["RbfSvm", "RbfSvr"]
