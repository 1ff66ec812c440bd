import pytest

from psoengine.objectives import module_for
from psoengine.objectives.base import Permissions, Plan, Setup
from psoengine.spec.base import parse
from psoengine.spec.study import StudySpec


@pytest.fixture
def prepare():
    """Plans a study as a server does, then builds its objective as a worker does."""

    def prepare(objective, table=None, modules=(), commands=None, **fields):
        document = {"objective": objective, **fields}
        kind = module_for(objective["kind"])
        plan = kind.plan(parse(StudySpec, document), table) if hasattr(kind, "plan") else Plan()
        study = parse(StudySpec, document | plan.changes)
        direction = None if study.directions else study.direction or "minimize"
        space, permissions = study.document().get("space", {}), Permissions(modules, commands or {})
        built = kind.build(
            Setup(study.objective, space, plan.details, direction, study.seed, table, permissions)
        )
        built.study, built.notes = study, plan.notes
        return built

    return prepare
