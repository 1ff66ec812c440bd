import pytest

from psoengine.errors import InputError
from psoengine.spec.objective import parse_objective


@pytest.mark.parametrize(
    ("definition", "field"),
    [
        ("x**2", "objective"),
        ({}, "objective.kind"),
        ({"kind": ["formula"]}, "objective.kind"),
        ({"kind": "formula", "expresion": "x"}, "objective.expresion"),
        ({"kind": "formula", "constants": {"m": [[1, 2], [3]]}}, "objective.constants.m"),
        ({"kind": "formula", "constants": {"m": "many"}}, "objective.constants.m"),
        ({"kind": "python"}, "objective.function"),
        ({"kind": "python", "function": "train"}, "objective.function"),
        ({"kind": "python", "function": "train.py:run"}, "objective.function"),
        ({"kind": "python", "function": "../train:run"}, "objective.function"),
        ({"kind": "python", "function": ".train:run"}, "objective.function"),
        ({"kind": "command", "command": "python train.py"}, "objective.command"),
        ({"kind": "command", "command": []}, "objective.command"),
        ({"kind": "command", "command": ["run", 1.10]}, "objective.command.1"),
        ({"kind": "network", "dataset": "abc"}, "objective.target"),
        ({"kind": "network", "dataset": "builtin:iris", "hidden": 0}, "objective.hidden"),
        ({"kind": "external", "function": "a:b"}, "objective.function"),
    ],
)
def test_a_fault_names_its_field(definition, field):
    with pytest.raises(InputError) as caught:
        parse_objective(definition)
    assert [fault.field for fault in caught.value.faults] == [field]


def test_what_a_worker_must_allow():
    assert parse_objective({"kind": "python", "function": "lab.train:Model.fit"}).imports == ("lab.train",)
    assert parse_objective({"kind": "command", "command": ["run", "a b"]}).command_name == "run 'a b'"
    assert parse_objective({"kind": "command", "command": "run"}).command_name == "run"
