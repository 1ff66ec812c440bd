"""What the server settles, or refuses, when a model study is submitted."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from psoengine.errors import InputError
from psoengine.models.deciding import decide
from psoengine.models.problem import load_table
from psoengine.models.recipes import FAMILY, MASK, make_recipe
from psoengine.models.spaces import settle_space, shape_of
from psoengine.models.starts import first_points
from psoengine.objectives.base import Plan
from psoengine.space import Space
from psoengine.space.constraints import parse_constraints
from psoengine.spec.model import ModelSpec
from psoengine.spec.swarm import MOST_START_POINTS

if TYPE_CHECKING:
    from psoengine.spec.study import StudySpec


def plan_study(study: "StudySpec", table: Path | None, metrics: Collection[str]) -> Plan:
    """Planning a study that already holds a plan's changes gives the same changes again."""
    spec = study.objective
    assert isinstance(spec, ModelSpec)
    _check_directions(study)
    problem, strengths = decide(load_table(spec, table), spec, spec.cv, study.seed)
    given = {name: each.model_dump(exclude_unset=True) for name, each in (study.space or {}).items()}
    estimator, definitions = settle_space(spec, given, problem)

    constraints, masks = list(study.constraints), []
    if spec.selects_features:
        most = min(spec.most_features or len(strengths), len(strengths))
        if (rule := f"1 <= sum({MASK}) <= {most}") not in constraints:
            constraints.append(rule)
        ranked = sorted(strengths, key=strengths.__getitem__, reverse=True)
        masks = [
            [name in ranked[:count] for name in strengths] for count in (most, -(-most // 2), -(-most // 4))
        ]
    space = Space(definitions)
    known, returned = parse_constraints(constraints, space, metrics, study.swarm.equality_tolerance)
    if study.reproducible and "fit_seconds" in [*returned.metrics, *(study.directions or ())]:
        raise InputError("a measured time, such as fit_seconds, cannot steer such a study", "reproducible")

    own = [{MASK: masks[0], **point} if masks else point for point in study.start]
    own = [space.validate(point, f"start.{index}") for index, point in enumerate(own)]
    ours = first_points(estimator, space, spec.fixed, known, shape_of(problem), masks)
    for point in ours[:1]:
        make_recipe(
            spec, estimator, problem.decisions, point
        )  # refuses weights for classes that do not exist
    start = [*own, *(point for point in ours if point not in own)][:MOST_START_POINTS]

    decided = problem.decisions
    if estimator == "auto":
        decided.notes.append(f"Estimators searched: {', '.join(definitions[FAMILY]['choices'])}.")
    elif estimator != spec.estimator:
        decided.notes.append(f"The estimator is {estimator}, the only one with the settings given.")
    changes: dict[str, Any] = {"space": definitions, "start": start, "constraints": constraints}
    if not study.directions:
        changes["direction"] = "maximize"
    leaks = [f"{name!r} alone nearly gives {decided.target!r}." for name in decided.leaks]
    rows = {"search": len(problem.splits.search), "test": len(problem.splits.test)}
    return Plan(
        changes, {**decided.model_dump(), "estimator": estimator, "rows": rows}, decided.notes + leaks
    )


def _check_directions(study: "StudySpec") -> None:
    given = {f"directions.{name}": (study.directions or {}).get(name) for name in ("score", "value")}
    for field, direction in {"direction": study.direction, **given}.items():
        if direction == "minimize":
            rule = (
                "a higher score is always better (losses are negated, as in neg_log_loss), so it is maximized"
            )
            raise InputError(rule, field)
