"""What commands print for people."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

_LONGEST_VALUE = 400
_MOST_FRONT_SHOWN = 12


def printable(text: str) -> str:
    """Users' text may hold codes that would steer the terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def print_error(text: str) -> None:
    print("error:", "\n  ".join(map(printable, text.splitlines())), file=sys.stderr)


def show(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, list):
        text = f"[{', '.join(map(show, value))}]"
        return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
    return printable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def pairs(values: dict[str, Any] | None) -> str:
    return " ".join(f"{printable(name)}={show(value)}" for name, value in (values or {}).items())


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def print_grid(rows: Iterable[Sequence[Any]], indent: str = "") -> None:
    cells = [["" if cell is None else show(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print(indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def print_best(best: dict[str, Any]) -> None:
    """The `/best` document."""
    print(f"Study {best['study']} is {best['state']}. {printable(best['message'] or '')}".rstrip())
    if best["trial"] is None:
        print(f"It has no best trial{' yet' if best['state'] in ('running', 'paused') else ''}.")
    elif front := best["front"]:
        step = -(-len(front) // _MOST_FRONT_SHOWN)
        part = f"; one in {step} is shown" if step > 1 else ""
        print(f"\nThe Pareto front has {len(front)} trials{part}:")
        print_grid(
            ([each["trial"], pairs(each["metrics"]), pairs(each["params"])] for each in front[::step]), "  "
        )
    else:
        estimator = f" ({printable(best['estimator'])})" if best["estimator"] else ""
        print(f"\nBest parameters{estimator}, from trial {best['trial']}:")
        print_grid(([name, show(value)] for name, value in best["params"].items()), "  ")
        if ((best["assessment"] or {}).get("cv") or {}).get("score") is None:
            print(f"\nBest value: {show(best['value'])}  {pairs(best['metrics'])}".rstrip())
    if best["assessment"]:
        _print_assessment(best["assessment"])


def _print_assessment(assessment: dict[str, Any]) -> None:
    rows = []
    if (assessment.get("cv") or {}).get("score") is not None:
        rows.append(
            ["cross-validated", assessment["cv"]["score"], "the search's own score, so a little hopeful"]
        )
    if test := assessment["test"]:
        interval = (
            f"; 95% interval {show(test['low'])} to {show(test['high'])}" if test["low"] is not None else ""
        )
        plain = pairs(
            {name: round(test[name], 3) for name in ("accuracy", "r2") if test.get(name) is not None}
        )
        rows.append(
            ["test", test["score"], f"on {test['rows']:,} held-out rows{interval}; {plain}".rstrip("; ")]
        )
    for name, label in (("defaults", "untuned estimator"), ("constant", "constant guess")):
        if (score := (assessment["baselines"] or {}).get(name)) is not None:
            rows.append([label, score, "on the same rows"])
    if rows:
        print(f"\nScores ({printable(assessment['scoring'])}, higher is better):")
        print_grid(rows, "  ")
    for finding in assessment["findings"]:
        print(f"Warning: {printable(finding['message'])}")
