"""One description of a table's columns, written as CSV, XLSX or PDF."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import IO, Any, Literal

import xlsxwriter
from django.utils import timezone

from stormwater.core import calendar, money
from stormwater.core.pdf import join_pdfs, render_pdf

Record = Mapping[str, Any]
FORMATS = ("csv", "xlsx", "pdf")
# WeasyPrint holds a whole document in memory.
PDF_BATCH_ROWS = 1_000


@dataclass(frozen=True)
class Column:
    # The header in CSV and XLSX, which scripts rely on.
    key: str
    label: str
    # A `money` value is whole cents.
    kind: Literal["text", "money", "number", "date", "time"] = "text"
    link: Callable[[Record], str | None] | None = None
    # Words for stored codes, on pages and in PDFs.
    words: Mapping[str, str] | None = None
    # Where a row keeps the value, and what it is sorted by, if not under `key`.
    source: str | None = None
    sort_by: str | None = None
    sortable: bool = True
    on_page: bool = True
    # In CSV and XLSX. A PDF shows what the page does.
    in_files: bool = True

    @property
    def is_figure(self) -> bool:
        return self.kind in ("money", "number")

    @property
    def order(self) -> str:
        return self.sort_by or self.source or self.key

    def of(self, row: Record) -> Any:
        return row[self.source or self.key]

    def shown(self, value: Any) -> str:
        if value is None or value == "":
            return ""
        match self.kind:
            case "money":
                return money.show_cents(value)
            case "number":
                return money.show_number(value)
            case "date":
                return calendar.in_words(value)
            case "time":
                return f"{calendar.in_words(timezone.localdate(value))}, {timezone.localtime(value):%H:%M}"
        return str((self.words or {}).get(value, value))

    def plain(self, value: Any) -> str:
        if value is None:
            return ""
        match self.kind:
            case "money":
                return f"{money.to_dollars(value):.2f}"
            case "number":
                return f"{Decimal(value).normalize():f}"
            case "date":
                return value.isoformat()
            case "time":
                return timezone.localtime(value).isoformat(timespec="seconds")
        # A spreadsheet would run text that starts like a formula.
        return f"'{value}" if str(value).startswith(("=", "+", "-", "@", "\t", "\r")) else str(value)


def write_table(
    out: IO[bytes],
    format: str,
    title: str,
    columns: Sequence[Column],
    rows: Iterable[Record],
    *,
    has_header: bool = True,
) -> None:
    columns = [column for column in columns if (column.on_page if format == "pdf" else column.in_files)]
    if format == "pdf":
        _write_pdf(out, title, columns, rows)
    else:
        (_write_csv if format == "csv" else _write_xlsx)(out, title, columns, rows, has_header)


def _write_csv(out: IO[bytes], title: str, columns: Sequence[Column], rows: Iterable[Record], has_header: bool) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if has_header:
        writer.writerow(column.key for column in columns)
    writer.writerows([column.plain(column.of(row)) for column in columns] for row in rows)
    out.write(text.getvalue().encode())


def _write_xlsx(
    out: IO[bytes], title: str, columns: Sequence[Column], rows: Iterable[Record], has_header: bool
) -> None:
    packed = io.BytesIO()
    with xlsxwriter.Workbook(
        packed, {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    ) as book:
        book.set_properties({"title": title[:250]})
        sheet = book.add_worksheet()
        dollars, day = (book.add_format({"num_format": code}) for code in ("#,##0.00", "yyyy-mm-dd"))
        if has_header:
            sheet.write_row(0, 0, [column.key for column in columns], book.add_format({"bold": True}))
        widths = [len(column.key) + 2 for column in columns]
        last = 0
        for last, row in enumerate(rows, has_header):
            for position, column in enumerate(columns):
                value = column.of(row)
                if value is None or value == "":
                    continue
                if column.kind == "money":
                    sheet.write_number(last, position, money.to_dollars(value), dollars)
                elif column.kind == "number":
                    sheet.write_number(last, position, value)
                elif column.kind == "date":
                    sheet.write_datetime(last, position, value, day)
                else:
                    sheet.write_string(last, position, str(value) if column.kind == "text" else column.plain(value))
                widths[position] = max(widths[position], len(column.shown(value)))
        for position, width in enumerate(widths):
            sheet.set_column(position, position, min(width + 2, 60))
        if has_header:
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, last, len(columns) - 1)
    out.write(packed.getvalue())


def _write_pdf(out: IO[bytes], title: str, columns: Sequence[Column], rows: Iterable[Record]) -> None:
    cells = ([(column, column.shown(column.of(row))) for column in columns] for row in rows)
    batches = list(iter(lambda: list(islice(cells, PDF_BATCH_ROWS)), [])) or [[]]
    parts = [
        render_pdf(
            "core/table_pdf.html",
            {"title": title, "columns": columns, "rows": batch, "part": part, "parts": len(batches)},
            tagged=len(batches) == 1,
        )
        for part, batch in enumerate(batches, 1)
    ]
    whole = io.BytesIO(parts[0] if len(parts) == 1 else b"")
    if len(parts) > 1:
        join_pdfs(parts, whole, title=title)
    out.write(whole.getvalue())
