"""A rough guess at a job's cost, good enough to tell a quick job from a long one."""

from swarmsift.models.scorer import candidate_work

from .plan import Plan

_WORK_PER_SECOND = 1e10
_AUTO_EVALUATIONS = 500


def core_seconds(plan: Plan) -> float:
    spec, design = plan.spec, plan.designs[0]
    by_iterations = (
        _AUTO_EVALUATIONS if spec.optimizer in ("auto", "all_features") else spec.population * (spec.iterations or 0)
    )
    evaluations = (
        min(by_iterations, spec.max_evaluations or by_iterations) if spec.iterations else spec.max_evaluations or 0
    )
    work = candidate_work(
        spec.classifier, len(design.search), min(len(plan.features), 2000), int(design.folds.max()) + 1
    )
    return min(len(plan.designs) * evaluations * work / _WORK_PER_SECOND, spec.time_limit_s)
