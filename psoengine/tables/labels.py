"""Categories and text: cells that stay as they were written."""

import re
from collections import Counter, defaultdict
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from psoengine.tables.cells import GAPS, Distinct, joined, matches, spread, without
from psoengine.tables.names import fold, quoted
from psoengine.tables.table import Record

_MOST_LEVELS_KEPT = 500
_GAPS = pa.array(sorted(GAPS))
_MISSING_TO_PANDAS = ("None", "NA")
_NUMBER = re.compile(r"[+-]?\d{1,30}(?:[.,]\d{1,30})?")


def as_typed(column: Distinct) -> Any:
    return pd.array(column.cells.take(column.codes), dtype="str")


def read_labels(column: Distinct, known: Record | None) -> Distinct:
    """The column with one spelling of each accent, and its markers of missing values made null."""
    cells = column.cells
    if not joined(cells)[0].isascii():
        cells = pc.utf8_normalize(cells, "NFC")
    gaps = pc.is_in(pc.ascii_lower(cells), _GAPS)
    if pc.any(gaps).as_py():
        if known:
            names = [level for level in known.get("levels", ()) if level.lower() in GAPS]
        else:
            # Among other codes of two letters, NA is Namibia or North America, and Na is sodium.
            others = without(cells, gaps).drop_null()
            names = [
                name
                for name, pattern in (("NA", "^[A-Z]{2}$"), ("Na", "^[A-Z][a-z]?$"))
                if matches(others, r"^\w\w$").sum() > 1 and matches(others, pattern).all()
                if not matches(others, "^(?:NO|No|OK)$").any() or len(others) > 3
            ]
        cells = without(cells, pc.and_not(gaps, pc.is_in(cells, pa.array(names, pa.string()))))
    return Distinct(cells, column.codes)


def is_text(column: Distinct) -> bool:
    """Whether the cells repeat too seldom to be categories."""
    distinct: int = len(column.cells) - column.cells.null_count
    if 2 * distinct <= column.rows(np.asarray(column.cells.is_valid())):
        return False
    return distinct > 20 or sum(cell.count(" ") for cell in spread(column.cells)) >= 3 * distinct


def as_categories(column: Distinct, known: Record | None) -> "pd.Categorical[Any]":
    cells = _respell(column.cells, known) if known else column.cells
    levels = cells.drop_null().unique().sort()
    codes = pc.index_in(cells, levels).fill_null(-1).to_numpy()
    categories = pd.Index(pd.array(levels, dtype="str"))
    return pd.Categorical.from_codes(codes[column.codes], categories, validate=False)


def unify_spellings(column: Distinct) -> tuple[Distinct, str | None]:
    """Yes, yes and YES become the commonest of them. Also returns an example, if there is one."""
    if len(column.cells) > _MOST_LEVELS_KEPT:
        return column, None
    written = column.cells.to_pylist()
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for cell, count in zip(written, np.bincount(column.codes, minlength=len(written)), strict=True):
        if cell:
            spellings[_word(cell)][cell] += int(count)
    # In short codes (a and A) and genotypes (AaBb), the letter case is the meaning.
    varied = [
        counts
        for word, counts in spellings.items()
        if len(counts) > 1 and (len(word) > 2 or word in ("no", "ok"))
    ]
    if not varied or any(re.search("[a-z][A-Z]", cell) for counts in varied for cell in counts):
        return column, None
    usual = {cell: max(sorted(counts), key=counts.__getitem__) for counts in varied for cell in counts}
    cells = pa.array([usual.get(cell, cell) for cell in written], pa.string())
    return Distinct(cells, column.codes), " and ".join(map(quoted, sorted(varied[0])[:2]))


def describe_levels(values: "pd.Categorical[Any]") -> Record:
    """What lets new cells find their category after a spreadsheet or pandas has respelled them."""
    categories = values.categories
    if len(categories) <= _MOST_LEVELS_KEPT:
        levels = categories.tolist()
        lost = [level for level in levels if level in _MISSING_TO_PANDAS]
        return {"levels": levels} | (
            {"nan_means": lost[0]} if len(lost) == 1 and not values.isna().any() else {}
        )
    width = len(categories[0])
    return {"digits": width} if categories.str.fullmatch(rf"\d{{{min(width, 99)}}}").all() else {}


def _respell(cells: pa.Array, known: Record) -> pa.Array:
    """TRUE for True, 007 for 7.0: the spelling in training, where exactly one category fits."""
    if "digits" in known:
        return pc.if_else(matches(cells, r"^\d+$"), pc.utf8_lpad(cells, known["digits"], "0"), cells)
    levels = set(known.get("levels", ()))
    written = cells.to_pylist() if levels else []
    if levels.issuperset(filter(None, written)):
        return cells
    by_meaning = defaultdict(list)
    for level in levels:
        by_meaning[_meaning(level)].append(level)

    def respelled(cell: str) -> str:
        fitting = by_meaning.get(_meaning(cell), [])
        return fitting[0] if len(fitting) == 1 else cell

    return pa.array([cell and respelled(cell) for cell in written], pa.string())


def _meaning(cell: str) -> str | Decimal:
    return Decimal(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else _word(cell)


def _word(cell: str) -> str:
    return fold(cell).removesuffix(".")
