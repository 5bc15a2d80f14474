"""One description of a table's columns, written as CSV, XLSX or PDF."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import IO, Any, Literal, NamedTuple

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
    # False for a running balance, whose total would mean nothing.
    adds_up: bool = True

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

    def plain(self, value: Any, *, for_spreadsheet: bool = True) -> str:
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
        return (
            f"'{value}" if for_spreadsheet and str(value).startswith(("=", "+", "-", "@", "\t", "\r")) else str(value)
        )


class About(NamedTuple):
    """What a reader needs besides the rows. A PDF prints it, a workbook has a sheet for it, and CSV leaves it out."""

    notes: Sequence[tuple[str, str]] = ()
    totals: Record = {}


def write_table(
    out: IO[bytes],
    format: str,
    title: str,
    columns: Sequence[Column],
    rows: Iterable[Record],
    *,
    has_header: bool = True,
    about: About | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> None:
    columns = [column for column in columns if (column.on_page if format == "pdf" else column.in_files)]
    if format == "pdf":
        _write_pdf(out, title, columns, rows, about or About(), progress)
    elif format == "csv":
        _write_csv(out, columns, rows, has_header)
    else:
        _write_xlsx(out, title, columns, rows, has_header, about or About())


def printed(title: str, columns: Sequence[Column], rows: Iterable[Record], totals: Record) -> dict[str, Any]:
    """For `components/printed_table.html`."""
    return {
        "title": title,
        "columns": columns,
        "rows": [[(column, column.shown(column.of(row))) for column in columns] for row in rows],
        "totals": [(column, column.shown(totals.get(column.key))) for column in columns] if totals else [],
    }


def _write_csv(out: IO[bytes], columns: Sequence[Column], rows: Iterable[Record], has_header: bool) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if has_header:
        writer.writerow(column.key for column in columns)
    writer.writerows([column.plain(column.of(row)) for column in columns] for row in rows)
    out.write(text.getvalue().encode())


def _write_xlsx(
    out: IO[bytes], title: str, columns: Sequence[Column], rows: Iterable[Record], has_header: bool, about: About
) -> None:
    packed = io.BytesIO()
    with xlsxwriter.Workbook(
        packed, {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    ) as book:
        book.set_properties({"title": title[:250]})
        sheet = book.add_worksheet("Rows" if about.notes else None)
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
        if about.notes:
            _write_about(book.add_worksheet("About"), title, columns, about, dollars)
    out.write(packed.getvalue())


def _write_about(sheet: Any, title: str, columns: Sequence[Column], about: About, dollars: Any) -> None:
    sheet.set_column(0, 2, 28)
    for row, texts in enumerate([("Report", title), *about.notes, (), ("Column", "Means", "Total")]):
        sheet.write_row(row, 0, texts)
    for row, column in enumerate(columns, len(about.notes) + 3):
        sheet.write_row(row, 0, [column.key, column.label])
        if (total := about.totals.get(column.key)) is not None:
            is_money = column.kind == "money"
            sheet.write_number(row, 2, money.to_dollars(total) if is_money else total, dollars if is_money else None)


def _write_pdf(
    out: IO[bytes],
    title: str,
    columns: Sequence[Column],
    rows: Iterable[Record],
    about: About,
    progress: Callable[[int, int], None] | None,
) -> None:
    remaining, parts = iter(rows), []
    batches = list(iter(lambda: list(islice(remaining, PDF_BATCH_ROWS)), [])) or [[]]
    for part, batch in enumerate(batches, 1):
        if progress:
            progress(part - 1, len(batches))
        table = printed(title, columns, batch, about.totals if part == len(batches) else {})
        context = {"table": table, "notes": about.notes, "part": part, "parts": len(batches)}
        parts.append(render_pdf("core/table_pdf.html", context, tagged=len(batches) == 1))
    whole = io.BytesIO(parts[0] if len(parts) == 1 else b"")
    if len(parts) > 1:
        join_pdfs(parts, whole, title=title)
    out.write(whole.getvalue())
