"""The allowed grammar: each kind of node becomes a closure, and any other is refused."""

import ast
from collections.abc import Callable, Collection
from difflib import get_close_matches
from functools import reduce

import numpy as np

from psoengine.errors import InputError
from psoengine.space.expression import decimals, operators
from psoengine.space.expression.functions import FUNCTIONS
from psoengine.space.expression.operators import Operation, elementwise
from psoengine.space.expression.syntax import CONSTANTS, Atoms, source_of
from psoengine.space.expression.values import (
    Scope,
    SplitBatchError,
    Value,
    describe,
    from_item,
    truth,
    whole_number,
)

MOST_DEPTH = 50
MOST_STEPS = 10_000
"""A chained comparison runs its middle terms twice, so steps can outnumber characters."""

Step = Callable[[Scope], Value]

_OPERATIONS: dict[type[ast.AST], Operation] = {
    ast.Add: elementwise(np.add),
    ast.Sub: elementwise(np.subtract),
    ast.Mult: elementwise(np.multiply),
    ast.Div: elementwise(np.divide),
    ast.FloorDiv: elementwise(np.floor_divide),
    ast.Mod: elementwise(np.mod),
    ast.Pow: elementwise(lambda x, y: x * x if y.size == 1 and y.flat[0] == 2 else np.power(x, y)),
    ast.MatMult: operators.product,
    ast.USub: elementwise(np.negative),
    ast.UAdd: elementwise(np.positive),
    ast.Not: lambda scope, value: ~truth(*scope.align(value)),
    ast.Lt: elementwise(np.less),
    ast.LtE: elementwise(np.less_equal),
    ast.Gt: elementwise(np.greater),
    ast.GtE: elementwise(np.greater_equal),
}
_DECIMAL_OPERATIONS: dict[type[ast.AST], Operation] = {
    ast.Add: decimals.add,
    ast.Sub: decimals.subtract,
    ast.FloorDiv: decimals.floor_divide,
    ast.Mod: decimals.remainder,
    ast.MatMult: decimals.tidied(operators.product),
    **{kind: decimals.tidied(_OPERATIONS[kind]) for kind in (ast.Mult, ast.Div, ast.Pow)},
}
_SUMS = frozenset({"sum", "mean", "cumsum", "diff", "std"})


class Compiler:
    """Compiles one tree, noting the names and the named constants that it uses."""

    def __init__(self, atoms: Atoms, discrete: Collection[str] | None) -> None:
        self.names: set[str] = set()
        self.constants: set[str] = set()
        self._atoms = atoms
        self._discrete = discrete
        self._depth = self._steps = self._other_names = 0

    def compile(self, node: ast.expr) -> Step:
        self._depth += 1
        if self._depth > MOST_DEPTH:
            raise InputError(f"the expression is nested too deeply: at most {MOST_DEPTH} levels")
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise InputError(f"too costly: an expression has at most {MOST_STEPS:,} steps")
        step = self._step(node)
        self._depth -= 1
        return step

    def _step(self, node: ast.expr) -> Step:
        match node:
            case ast.Name(stand_in):
                return self._atom(stand_in)
            case ast.BinOp():
                return self._arithmetic(node)
            case ast.UnaryOp(operator, operand):
                return _applied(_OPERATIONS[type(operator)], [self.compile(operand)])
            case ast.BoolOp(connective, operands):
                return _joined(
                    [self.compile(operand) for operand in operands], isinstance(connective, ast.Or)
                )
            case ast.Compare(first, tests, others):
                pairs = zip([first, *others], tests, others, strict=False)
                return _joined([self._comparison(*pair) for pair in pairs], either=False)
            case ast.IfExp(condition, chosen, otherwise):
                return _conditional(*map(self.compile, (condition, chosen, otherwise)))
            case ast.Call(ast.Name(stand_in), arguments, []):
                return self._call(self._atoms[stand_in].source, arguments)
            case ast.List(items) | ast.Tuple(items):
                steps = [self.compile(item) for item in items]
                return lambda scope: operators.stack(scope, [step(scope) for step in steps])
            case ast.Subscript(target, ast.Slice(lower, upper, stride)):
                bounds = [self.compile(bound) if bound else None for bound in (lower, upper, stride)]
                return _sliced(self.compile(target), bounds)
            case ast.Subscript(target, index):
                parts = index.elts if isinstance(index, ast.Tuple) and index.elts else [index]
                value, *indices = map(self.compile, [target, *parts])
                return lambda scope: operators.pick(scope, value(scope), [step(scope) for step in indices])
        raise self._refusal(node)

    def _refusal(self, node: ast.expr) -> InputError:
        return InputError(f"{source_of(node, self._atoms)[:80]!r} is not part of the expression language")

    def _atom(self, stand_in: str) -> Step:
        atom = self._atoms[stand_in]
        if (name := atom.name) is not None:
            self.names.add(name)
            self._other_names += name not in (self._discrete or ())
            return lambda scope: scope.look_up(name)
        if atom.source in CONSTANTS:
            self.constants.add(atom.source)
        constant = from_item(atom.constant)
        return lambda scope: constant

    def _only_discrete_since(self, other_names: int) -> bool:
        return self._discrete is not None and self._other_names == other_names

    def _arithmetic(self, node: ast.expr) -> Step:
        """`a + b + c` runs as a loop, so that a long sum is not a deep one."""
        chain, before = [], self._other_names
        while isinstance(node, ast.BinOp):
            if type(node.op) not in _OPERATIONS:
                raise self._refusal(node)
            chain.append(node)
            node = node.left
        first, links = self.compile(node), []
        for link in reversed(chain):
            operand = self.compile(link.right)
            operations = _DECIMAL_OPERATIONS if self._only_discrete_since(before) else _OPERATIONS
            links.append((operations[type(link.op)], operand))

        def run(scope: Scope) -> Value:
            value = first(scope)
            for operation, operand in links:
                value = operation(scope, value, operand(scope))
            return value

        return run

    def _comparison(self, left: ast.expr, test: ast.cmpop, right: ast.expr) -> Step:
        if isinstance(test, ast.In | ast.NotIn):
            step = self._membership(left, right)
        elif isinstance(test, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
            step = _applied(_equality(left, right), [self.compile(left), self.compile(right)])
        else:
            step = _applied(_OPERATIONS[type(test)], [self.compile(left), self.compile(right)])
        negated = isinstance(test, ast.NotIn | ast.NotEq | ast.IsNot)
        return _applied(_OPERATIONS[ast.Not], [step]) if negated else step

    def _membership(self, left: ast.expr, right: ast.expr) -> Step:
        item = self.compile(left)
        if not isinstance(right, ast.List | ast.Tuple) or not right.elts:
            return _applied(operators.contains, [item, self.compile(right)])
        options = [(_equality(option), self.compile(option)) for option in right.elts]

        def run(scope: Scope) -> Value:
            value = item(scope)
            found = (equality(scope, value, option(scope)) for equality, option in options)
            return reduce(lambda one, other: np.logical_or(*scope.align(one, other)), found)

        return run

    def _call(self, name: str, arguments: list[ast.expr]) -> Step:
        if name not in FUNCTIONS:
            close = get_close_matches(name.lower(), FUNCTIONS, n=1)
            raise InputError(
                f"unknown function {name[:80]!r}" + (f"; did you mean {close[0]}?" if close else "")
            )
        function = FUNCTIONS[name]
        if not arguments or function.arguments not in (None, len(arguments)):
            raise InputError(
                f"{name} takes {function.arguments or '1 or more'} argument(s), not {len(arguments)}"
            )
        before = self._other_names
        steps, apply = [self.compile(argument) for argument in arguments], function.apply
        if self._only_discrete_since(before):
            apply = decimals.tidied_sum(apply) if name in _SUMS else decimals.tidied(apply)
        return _applied(apply, steps)


def _equality(*sides: ast.expr) -> Operation:
    """A list that is written out is compared whole; anything else, element by element."""
    return (
        operators.same if any(isinstance(side, ast.List | ast.Tuple) for side in sides) else operators.equal
    )


def _applied(operation: Operation, operands: list[Step]) -> Step:
    return lambda scope: operation(scope, *[operand(scope) for operand in operands])


def _joined(operands: list[Step], either: bool) -> Step:
    """`or` (if `either`) or `and`, which stop once a single value has settled the answer."""
    join = np.logical_or if either else np.logical_and

    def run(scope: Scope) -> Value:
        result = truth(operands[0](scope))
        for operand in operands[1:]:
            if result.ndim == 1 and (result == either).all():
                break
            other = truth(operand(scope))
            if result.ndim == 1 and other.ndim > 1 and (result == either).any():
                raise SplitBatchError  # the settled points have a single value, the others a vector
            result = join(*scope.align(result, other))
        return result

    return run


def _conditional(condition: Step, chosen: Step, otherwise: Step) -> Step:
    def run(scope: Scope) -> Value:
        holds = truth(condition(scope))
        if holds.ndim == 1 and (holds == holds[0]).all():
            return chosen(scope) if holds[0] else otherwise(scope)
        one, other = chosen(scope), otherwise(scope)
        if holds.ndim == 1 and one.shape[1:] != other.shape[1:]:
            raise SplitBatchError
        return operators.choose(scope, holds, one, other)

    return run


def _sliced(target: Step, bounds: list[Step | None]) -> Step:
    def run(scope: Scope) -> Value:
        value = target(scope)
        if value.ndim == 1:
            raise InputError(f"cannot slice {describe(value)}")
        lower, upper, stride = (bound and whole_number(bound(scope), "a slice's bound") for bound in bounds)
        if stride == 0:
            raise InputError("a slice's step cannot be 0")
        return value[:, lower:upper:stride]

    return run
