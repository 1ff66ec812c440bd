"""Small definitions for tests."""

import json

UNIT = {"type": "float", "low": 0, "high": 1}


def constant(value):
    return {"type": "categorical", "choices": [value]}


def formula(expression="(x - 0.3)**2", trials=12, **fields):
    objective = {"kind": "formula", "expression": expression}
    return {"objective": objective, "space": {"x": UNIT}, "stop": {"trials": trials}} | fields


def external(trials=12, **fields):
    return {"objective": {"kind": "external"}, "space": {"x": UNIT}, "stop": {"trials": trials}} | fields


def python(function, trials=12, x=UNIT, folder=None, sleep=None, **fields):
    """A study of one of the functions in `objectives.py`."""
    space = {"x": x} | ({"folder": constant(str(folder))} if folder else {})
    space |= {"sleep": constant(sleep)} if sleep else {}
    objective = {"kind": "python", "function": f"objectives:{function}"}
    return {"objective": objective, "space": space, "stop": {"trials": trials}} | fields


def choices(*values):
    return {"type": "categorical", "choices": list(values)}


def calls(folder):
    """What the objectives have noted there so far."""
    path = folder / "calls"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def open_gate(folder):
    (folder / "gate").touch()


def churn_table(path, rows=160):
    """A made-up table with a number, a category, gaps and text labels."""
    lines = ["age,plan,churn"]
    for row in range(rows):
        age, plan = 18 + row * 37 % 600 / 10, ("basic", "plus", "pro")[row % 3]
        leaves = (age > 60 or plan == "basic") != (row % 19 == 0)
        lines.append(f"{'' if row % 23 == 5 else age},{plan},{'yes' if leaves else 'no'}")
    path.write_text("\n".join(lines) + "\n")
    return path
