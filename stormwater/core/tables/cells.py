"""Values in the cells of a table, as people really write them."""

import re
import unicodedata
from decimal import Decimal

from stormwater.core.text import quoted

_NUMBER = re.compile(
    r"(\d+|[1-9]\d{0,2}(,\d{3})+|[1-9]\d{0,2}( \d{3})+)(\.\d*)?|\.\d+|\d+(\.\d+)?[eE][+-]?\d{1,2}", re.ASCII
)
_DECIMAL_COMMA = re.compile(r"(\d{1,3}([. ]\d{3})+,\d+|\d+,(\d{1,2}|\d{4,})|(0|\d{4,}),\d{3})", re.ASCII)


class BadCell(ValueError):
    """Says what is wrong with a cell. The caller says where it is."""


class DateCell(str):
    """The ISO text of a cell that a workbook holds as a date."""


def has_decimal_comma(text: str) -> bool:
    return "," in text and bool(_DECIMAL_COMMA.fullmatch(text))


def is_spreadsheet_error(text: str) -> bool:
    return text in ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!")


def read_number(text: str) -> Decimal:
    """Reads `12,500`, `$1,200.00` and an accountant's `(12.50)`."""
    plain = unicodedata.normalize("NFKC", text).replace("−", "-")
    signed = re.fullmatch(r"(?P<open>\$? ?\()?(?P<sign>[-+]? ?\$?|\$ ?-) ?(?P<digits>.*?)(?(open)\))", plain, re.DOTALL)
    if not signed or not _NUMBER.fullmatch(signed["digits"]):
        cause = "has a comma where the decimal point belongs" if has_decimal_comma(plain) else "is not a number"
        raise BadCell(f"{quoted(text)} {cause}")
    number = Decimal(signed["digits"].replace(",", "").replace(" ", ""))
    return -number if signed["open"] or "-" in signed["sign"] else number
