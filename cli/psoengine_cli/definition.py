"""Builds a study definition from a command's arguments: a study file, or a table and its target."""

from pathlib import Path
from typing import Annotated, Any

import typer

from psoengine.errors import InputError

_STUDY_FILES = (".yaml", ".yml", ".json")


def _model_flag(text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel="The model", show_default=False)


Target = Annotated[str | None, _model_flag("The column to predict.", "COLUMN")]
Estimator = Annotated[
    str | None,
    _model_flag(
        "auto (the default), mlp, gradient_boosting, random_forest, extra_trees, svm, knn or linear.", "NAME"
    ),
]
Task = Annotated[str | None, _model_flag("classification or regression, if the guess is wrong.", "TASK")]
Scoring = Annotated[str | None, _model_flag("A scikit-learn scorer, such as roc_auc.", "NAME")]
Group = Annotated[str | None, _model_flag("Rows that share this column's value stay together.", "COLUMN")]
Trials = Annotated[int | None, typer.Option(help="The budget; 100 unless --seconds is given.", metavar="N")]
Seconds = Annotated[float | None, typer.Option(help="Stop the search after this long.", metavar="S")]
Seed = Annotated[int | None, typer.Option(help="0 by default.", metavar="N")]
AsJson = Annotated[bool, typer.Option("--json", help="Print only a JSON document.")]


def given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def define(
    source: str, objective: dict[str, Any], stop: dict[str, Any], seed: int | None
) -> tuple[dict[str, Any], Path]:
    """The definition with the flags laid over it, and the folder that its paths start from."""
    from psoengine.spec.files import load_study

    path, is_builtin = Path(source), source.startswith("builtin:")
    if not is_builtin and not path.is_file():
        raise InputError(f"there is no file {source!r}")
    if path.suffix.lower() in _STUDY_FILES:
        document, folder = load_study(path), path.absolute().parent
        document.setdefault("name", path.stem)
    elif "target" in objective or is_builtin:
        name = source.removeprefix("builtin:") if is_builtin else path.stem
        document, folder = {"name": name, "objective": {"kind": "model", "dataset": source}}, Path.cwd()
    else:
        raise InputError(f"name the column to predict; `psoengine inspect {source}` lists them", "--target")
    for field, flags in (("objective", objective), ("stop", stop)):
        if flags and isinstance(document.setdefault(field, {}), dict):
            document[field] |= flags
    return document | given(seed=seed), folder
