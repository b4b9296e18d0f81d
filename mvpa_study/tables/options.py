"""The choices that turn a file into a table."""

from typing import Literal

from pydantic import Field

from mvpa_study.records import Record

Separator = Literal[",", ";", "\t", "|", " "]
Decimal = Literal[".", ","]
Encoding = Literal["utf_8", "utf_16", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "mac_roman"]

SEPARATOR_NAMES = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space"}
DECIMAL_NAMES = {".": "Point", ",": "Comma"}
ENCODING_NAMES = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "mac_roman": "Mac Roman",
}


class ReadOptions(Record):
    """None leaves a choice to be guessed from the file."""

    sheet: str | None = Field(default=None, title="Sheet")
    separator: Separator | None = Field(default=None, title="Separator")
    decimal: Decimal | None = Field(default=None, title="Decimal mark")
    encoding: Encoding | None = Field(default=None, title="Encoding")
    # Counted from 1, as in a spreadsheet. 0 means that the file has no column names.
    header_row: int | None = Field(default=None, ge=0, le=100, title="Column names")
    match_case: bool | None = Field(default=None, title="Letter case in categories")
    codes_are_gaps: bool | None = Field(default=None, title="Codes such as −99")
