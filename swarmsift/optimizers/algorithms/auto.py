"""The default search."""

import numpy as np

from ..presets import method_defaults
from ..registry import optimizer
from ..search import Search
from . import imfo


@optimizer(
    title="The default search",
    citation="Runs imfo.",
    defaults=method_defaults("imfo"),
    params=imfo.Params,
    least_population=2,
)
def auto(search: Search, rng: np.random.Generator, params: imfo.Params) -> None:
    imfo.imfo(search, rng, params)
