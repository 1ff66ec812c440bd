import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from benchmarks.model_runs import Run


@pytest.fixture(autouse=True, scope="package")
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def customers():
    """Churn follows `age` and `plan`; `noise` says nothing."""
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": generator.normal(40, 10, 300).round(2),
            "plan": generator.choice(["basic", "plus", "pro"], 300),
            "noise": generator.normal(size=300).round(3),
        }
    )
    risk = (frame["age"] - 40) / 5 + 2 * (frame["plan"] == "basic") + generator.logistic(size=300)
    frame.loc[::17, "age"] = np.nan
    return frame.assign(churn=np.where(risk > 1, "yes", "no"))


@pytest.fixture
def study(tmp_path):
    """Plans a study of a frame's last column, or of a built-in set. Other keywords go to the objective."""

    def plan(table, trials=4, modules=(), **fields):
        top = fields.keys() & {
            "space",
            "start",
            "constraints",
            "direction",
            "directions",
            "seed",
            "reproducible",
        }
        definition = {name: fields.pop(name) for name in top} | {"stop": {"trials": trials}}
        if isinstance(table, str):
            return Run.of(
                {**definition, "objective": {"kind": "model", "dataset": table, **fields}}, None, modules
            )
        table.to_csv(path := tmp_path / "table.csv", index=False)
        objective = {"kind": "model", "dataset": "table", "target": table.columns[-1], **fields}
        return Run.of({**definition, "objective": objective}, path, modules)

    return plan


@pytest.fixture
def model_file(tmp_path):
    return tmp_path / "model.joblib"
