"""The one reader behind every import: CSV, XLSX and XLS, as people really save them."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import partial
from itertools import islice
from typing import IO, Any, NamedTuple

import charset_normalizer
import python_calamine

from stormwater.core.errors import Refusal
from stormwater.core.tables.cells import DateCell
from stormwater.core.text import listed, quoted, squash, tidy

MOST_BYTES = 250 * 1024 * 1024
MOST_ROWS = 2_000_000
MOST_UNPACKED_BYTES = 4 * MOST_BYTES
MOST_WORKBOOK_CELLS = 50_000_000
HEADER_WITHIN_ROWS = 50
TOO_LARGE = "is larger than the limit of 250 MB"
NO_TABLE = "is not a table. Save it from a spreadsheet as CSV, XLSX or XLS"
# What Excel and county systems write. Among more code pages, one accent is too little to tell them apart.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]

Records = Callable[[], Iterator[tuple[int, list[str]]]]


class Row(NamedTuple):
    number: int
    raw: list[str]
    # Set where the row does not line up with the header.
    problem: str = ""

    def cell(self, column: int) -> str:
        raw = self.raw[column] if column < len(self.raw) else ""
        return raw if isinstance(raw, DateCell) else tidy(raw)


@dataclass(frozen=True)
class Table:
    name: str
    sheet: str
    header_row: int
    headers: list[str]
    about_rows: int
    records: Records

    def column(self, header: str) -> int | None:
        """Where a header is, whatever its case and spacing."""
        found = [n for n, ours in enumerate(self.headers) if ours == header] or [
            n for n, ours in enumerate(self.headers) if ours and _same(ours) == _same(header)
        ]
        if len(found) > 1:
            raise Refusal(f"{self.name} has {len(found)} columns headed {quoted(header)}. Rename or remove one.")
        return found[0] if found else None

    def rows(self) -> Iterator[Row]:
        """The rows under the header, without blank ones and repeats of the header."""
        width = len(self.headers)
        header: list[str] = []
        for number, cells in self.records():
            if number == self.header_row:
                header = cells
            elif header and cells != header and "".join(cells).strip():
                spilled = not self.sheet and "".join(cells[width:]).strip()
                problem = f"It has more cells than the header's {width}. A value with a separator in it needs quotes."
                yield Row(number, cells, problem if spilled else "")


def _same(header: str) -> str:
    return squash(header) or header


def read_table(file: IO[bytes], name: str, expected: Collection[str]) -> Table:
    """Find the table in a file. `expected` are headers it may have, which tell the header from a title."""
    if file.seek(0, io.SEEK_END) > MOST_BYTES:
        raise Refusal(f"{name} {TOO_LARGE}.")
    file.seek(0)
    data = file.read()
    if not data.strip():
        raise Refusal(f"{name} is empty.")
    is_workbook = data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
    wanted = {squash(header) for header in expected}
    readings = [
        found
        for sheet, size, records in (_sheets(data, name) if is_workbook else _separators(data, name))
        if (found := _find_header(name, sheet, size, records, wanted))
    ]
    if not readings:
        raise Refusal(f"{name} {NO_TABLE}.")
    best, table = max(readings, key=lambda reading: reading[0])
    rivals = [other.sheet for score, other in readings if score == best]
    if is_workbook and len(rivals) > 1:
        raise Refusal(
            f"{name} has the same kind of table on sheets {listed(map(quoted, rivals))}. Save each as its own file."
        )
    if table.about_rows > MOST_ROWS and next(islice(table.rows(), MOST_ROWS, None), None):
        raise Refusal(f"{name} has more rows than the limit of 2 million.")
    return table


def _find_header(
    name: str, sheet: str, size: int, records: Records, wanted: set[str]
) -> tuple[tuple[int, int], Table] | None:
    """The first row with the most expected headers or, failing any, with the most words in it."""
    best = None
    try:
        for number, cells in islice((row for row in records() if "".join(row[1]).strip()), HEADER_WITHIN_ROWS):
            headers = [" ".join(tidy(cell).split()) for cell in cells]
            hits = len(wanted & {squash(header) for header in headers})
            words = sum(any(letter.isalpha() for letter in header) for header in headers)
            if (hits or words > 1) and (best is None or (hits, words) > best[0]):
                best = (hits, words), Table(name, sheet, number, headers, size, records)
    except Refusal:
        # Under the wrong separator quotes seem unbalanced. Under the right one, `rows` will say so again.
        pass
    return best


def _separators(data: bytes, name: str) -> Iterator[tuple[str, int, Records]]:
    decoded = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0).best()
    text = str(decoded or "").lstrip("\ufeff")
    # A PDF, a web page or JSON can hold enough commas to pass for a table.
    if not re.match(r"\s*(%PDF|[<{]|\[\s*[{\[])", text):
        lines = max(text.count("\n"), text.count("\r")) + 1
        encoded = text.encode()
        for separator in ",\t;|":
            yield "", lines, partial(_csv_records, encoded, separator, name)


def _csv_records(encoded: bytes, separator: str, name: str) -> Iterator[tuple[int, list[str]]]:
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in io.TextIOWrapper(io.BytesIO(encoded), encoding="utf-8", newline=""):
            taken.append(line)
            yield line

    read = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    number = 0
    try:
        for cells in read(lines()):
            if len(taken) > 1:
                # A stray quote would otherwise swallow the rows after it without a word.
                list(read(taken, strict=True))
            taken.clear()
            number += 1
            yield number, cells
    except csv.Error:
        raise Refusal(
            f"Row {number + 1} of {name} opens a quotation mark and does not close it, or is far too long."
        ) from None


def _sheets(data: bytes, name: str) -> Iterator[tuple[str, int, Records]]:
    try:
        if data.startswith(b"PK"):
            _check_unpacked_size(data, name)
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [
            book.get_sheet_by_name(about.name)
            for about in book.sheets_metadata
            if about.visible == python_calamine.SheetVisibleEnum.Visible
        ]
    except python_calamine.PasswordError:
        raise Refusal(f"{name} is protected by a password. Save a copy without one.") from None
    except (python_calamine.CalamineError, zipfile.BadZipFile, OSError):
        raise Refusal(f"{name} is damaged or {NO_TABLE}.") from None
    for sheet in sheets:
        if sheet.height:
            yield sheet.name, sheet.height, partial(_sheet_records, sheet)


def _check_unpacked_size(data: bytes, name: str) -> None:
    """The workbook library lays out every cell up to the furthest one, and would run out of memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise Refusal(f"{name} unpacks to more than 1 GB. Save it as CSV.")
        for member in archive.namelist():
            with archive.open(member) as part:
                corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', part.read(4096))
            if corner and _column_number(corner[1]) * int(corner[2]) > MOST_WORKBOOK_CELLS:
                raise Refusal(
                    f"{name} reaches to cell {corner[1].decode()}{corner[2].decode()}, past the limit of 50 million "
                    "cells. Delete the stray rows and columns, or save it as CSV."
                )


def _column_number(letters: Iterable[int]) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number


def _sheet_records(sheet: python_calamine.CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield number, [cell if isinstance(cell, str) else _cell_text(cell) for cell in cells]


def _cell_text(value: Any) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, date):
        return DateCell(value.isoformat())
    if isinstance(value, int | float) and not isinstance(value, bool):
        # A spreadsheet keeps 15 digits. A longer number comes out as 1.2E+17, which shows the loss.
        return f"{value:.15G}"
    return str(value)
