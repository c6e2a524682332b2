"""A rough guess at a job's cost, good enough to tell a quick job from a long one and a large one from a small one."""

from swarmsift.models.work import WORK_PER_SECOND

from .plan import Plan

_MOST_COLUMNS = 2000  # a search on a wider table soon narrows it
_COPIES_OF_THE_TABLE = 4  # itself, a split's rows, their encoding, and what a model makes of that


def memory_bytes(plan: Plan) -> int:
    return _COPIES_OF_THE_TABLE * plan.table.values.nbytes


def core_seconds(plan: Plan) -> float:
    split = plan.splits[0]
    budget = plan.budget(split)
    evaluations = min(plan.optimizer.expected_evaluations(budget), budget.max_fits / split.n_folds)
    work = plan.model.work(len(split.search), min(plan.n_encoded_columns, _MOST_COLUMNS), split.n_folds)
    return min(len(plan.splits) * evaluations * work / WORK_PER_SECOND, plan.spec.time_limit_s)
