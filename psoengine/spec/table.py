"""What a user may say about how a table is read."""

import codecs
from typing import Annotated, Literal

from pydantic import Field, field_validator

from psoengine.spec.base import Spec

ColumnType = Literal["number", "category", "date", "text"]

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " ", "pipe": "|"}
# Python lists these as text encodings, but no file is saved in them.
_NOT_FOR_FILES = {"idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7"}


class TableOptions(Spec):
    """Each is worked out from the file unless given."""

    columns: dict[str, ColumnType | Literal["drop"]] = Field(default_factory=dict)
    """Types by column name. A cell that does not fit a `number` or `date` given here is missing."""
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """How to read dates such as 01/02/03."""
    sheet: str | int | None = None
    """A workbook's sheet, by name or by position from 1."""
    header_row: Annotated[int, Field(ge=0, le=1000)] | None = None
    """The row that names the columns, from 1. With 0 there is none, and they are `column_1` and so on."""

    @field_validator("columns", mode="before")
    @classmethod
    def _known_types(cls, columns: object) -> object:
        if not isinstance(columns, dict):
            return columns
        for name, kind in columns.items():
            if kind not in ("number", "category", "date", "text", "drop"):
                raise ValueError(f"{name!r} must be number, category, date, text or drop, not {kind!r}")
        # YAML makes a number of a column named 2024.
        return {str(name): kind for name, kind in columns.items()}

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        if encoding is None:
            return None
        try:
            if codecs.lookup(encoding).name not in _NOT_FOR_FILES and "a".encode(encoding):
                return encoding
        except (LookupError, ValueError):
            pass
        raise ValueError("must be a text encoding, such as utf-8, utf-16 or cp1252")

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        if separator is None:
            return None
        separator = _SEPARATOR_NAMES.get(separator.lower(), separator)
        if len(separator) != 1 or not separator.isascii() or separator.isalnum() or separator in '"\r\n\0':
            raise ValueError("must be one ASCII sign, such as ',' or ';', or the word tab or space")
        return separator
