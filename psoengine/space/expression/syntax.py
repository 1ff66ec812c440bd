"""Text to a syntax tree. Python's parser sees only operators and numbered stand-ins for the user's words."""

import ast
import math
import re
from dataclasses import dataclass

from psoengine.errors import InputError

MOST_CHARACTERS = 10_000

_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)(?:[eE][-+]?[0-9]+)?)
      | (?P<word>[^\W\d]\w*)
      | `(?P<quoted>[^`]+)`
      | (?P<text>'[^']*'|"[^"]*")
      | (?P<operator>[-+*/%@<>=()\[\],:]+|!=)
      | (?P<stray>&&|\|\||\S)""",
    re.VERBOSE,
)
_KEYWORDS = frozenset({"and", "or", "not", "in", "is", "if", "else"})
CONSTANTS: dict[str, object] = {
    "true": True,
    "True": True,
    "false": False,
    "False": False,
    "null": None,
    "None": None,
    "pi": math.pi,
}
_ADVICE = {
    "^": "write ** for a power",
    "&": "write and",
    "&&": "write and",
    "|": "write or",
    "||": "write or",
    "!": "write not",
    "≤": "write <=",
    "≥": "write >=",
    ".": "put a name with a dot in backticks",
    "`": "the name is empty or not closed",
    "'": "the text is not closed",
    '"': "the text is not closed",
}


@dataclass(frozen=True)
class Atom:
    """A name or a constant, and how the user wrote it."""

    source: str
    name: str | None = None
    constant: object = None


Atoms = dict[str, Atom]
"""By the stand-in that the tree holds."""


def parse(text: str) -> tuple[ast.expr, Atoms]:
    """Standing in for every word lets `lambda` or `µ` be a name, which Python would refuse or respell."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"an expression has at most {MOST_CHARACTERS:,} characters, not {len(text):,}")
    atoms: Atoms = {}
    pieces = []
    for token in _TOKEN.finditer(text):
        if token.lastgroup == "operator" or token[0] in _KEYWORDS:
            pieces.append(token[0])
        else:
            pieces.append(f"_{len(atoms)}")
            atoms[pieces[-1]] = _atom(token)
    if not pieces:
        raise InputError("the expression is empty")
    try:
        return ast.parse(" ".join(pieces), mode="eval").body, atoms
    except SyntaxError as error:
        raise InputError(_explain(error, " ".join(pieces))) from None
    except (RecursionError, MemoryError):
        raise InputError("the expression is nested too deeply") from None


def source_of(node: ast.expr, atoms: Atoms) -> str:
    try:
        return re.sub(r"_\d+", lambda stand_in: atoms[stand_in[0]].source, ast.unparse(node))
    except RecursionError:
        return "(a long expression)"


def _atom(token: re.Match[str]) -> Atom:
    source = token[0]
    match token.lastgroup:
        case "number":
            number = float(source.replace("_", ""))
            if math.isinf(number):
                raise InputError("a number is too large")
            return Atom(source, constant=number)
        case "text":
            return Atom(source, constant=source[1:-1])
        case "quoted":
            return Atom(source, name=token["quoted"])
        case "word":
            return Atom(source, constant=CONSTANTS[source]) if source in CONSTANTS else Atom(source, source)
    advice = _ADVICE.get(source, "put an odd name in backticks")
    raise InputError(f"unexpected {source!r} at character {token.start() + 1}: {advice}")


def _explain(error: SyntaxError, code: str) -> str:
    if "too many nested" in error.msg:
        return "the expression is nested too deeply"
    if code.count("(") != code.count(")") or code.count("[") != code.count("]"):
        return "the brackets do not match"
    if re.search(r"(?<![<>=!])=(?!=)", code):
        return "write ==, <= or >= to compare"
    if re.search(r"_\d+ _\d+", code):
        return "an operator is missing (a name with spaces goes in backticks)"
    return "not a valid expression"
