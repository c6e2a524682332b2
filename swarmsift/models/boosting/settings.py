"""What LightGBM is told, under the names of its scikit-learn interface."""

from typing import Any

from swarmsift.models.space import Parameter, Space

SPACE = Space(
    {
        "num_leaves": Parameter(3, 72, grid=(8, 24), limits=(2, 4096), step=3, integer=True),
        "learning_rate": Parameter(0.1, 0.1, grid=(0.1,), limits=(1e-4, 1), step=2),
        "n_estimators": Parameter(100, 100, grid=(100,), limits=(1, 10_000), step=2, integer=True),
        "min_child_samples": Parameter(5, 5, grid=(5,), limits=(1, 100_000), step=3, integer=True),
    }
)

# Tuning picks small trees for noisy tables, where random thresholds generalise better than the best ones do.
_MOST_LEAVES_WITH_RANDOM_THRESHOLDS = 12

# A column is then binned the same whatever columns and parameters come with it.
BINNING = {"enable_bundle": False, "feature_pre_filter": False}

# Our own threads share the cores. With one thread OpenMP starts none, so a forked process is safe too.
RUNNING = {"n_jobs": 1, "deterministic": True, "force_col_wise": True, "verbose": -1}

_REGULARISATION = {
    "reg_lambda": 5,
    "cat_l2": 30,
    "min_data_per_group": 10,  # the default of 100 leaves a small table's categories unused
}


def settings_for(parameters: dict[str, Any]) -> dict[str, Any]:
    """The arguments of the `LGBMClassifier` or `LGBMRegressor` that has these parameters."""
    extra_trees = parameters["num_leaves"] <= _MOST_LEAVES_WITH_RANDOM_THRESHOLDS
    return {**parameters, "extra_trees": extra_trees, **_REGULARISATION, **BINNING, **RUNNING}
