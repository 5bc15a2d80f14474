"""A report is a title, columns and rows. Its page, its files, the API and `report NAME` all ask it the same way."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any, Literal
from urllib.parse import urlencode

from django.db.models import F
from django.urls import reverse

from billing.bills.rules import Period
from billing.ledger.queries import closed_through, known_at
from billing.reports.spans import Span
from billing.runs.register import parcel_link
from parcels.models import Parcel
from parcels.queries import fact_on
from stormwater.core.calendar import in_words
from stormwater.core.errors import Refusal
from stormwater.core.lists import Listing
from stormwater.core.settings import Settings
from stormwater.core.tables.writing import Column, Record
from stormwater.core.text import quoted

PARCEL = Column("parcel", "Parcel", link=parcel_link, source="number", sort_by="sort_key")
OWNER = Column("owner", "Owner")
# What narrows some reports, with its label.
OPTIONS = {"parcel": "Parcel number", "owner": "Owner's name", "kind": "Kind of entry", "account": "Ledger account"}


@dataclass(frozen=True)
class Report:
    name: str
    title: str
    about: str
    # A day, any stretch of days, a run's period, or a year.
    takes: Literal["date", "span", "run", "year"]
    build: Callable[..., Listing]
    options: Collection[str] = ()
    # Read from the ledger by booked day, so that closing a month freezes it.
    is_frozen: bool = False
    # Figures that add up, besides money.
    sums: Collection[str] = ("erus",)

    @property
    def flag(self) -> str:
        return "date" if self.takes == "date" else "period"

    def ask(self, *, today: date, date: date | None = None, period: str = "", **options: str) -> Listing:
        wrong = "period" if period and self.flag == "date" else "date" if date and self.flag == "period" else ""
        if wrong or (self.flag == "period" and not period):
            raise Refusal(f"The report {self.name} takes --{self.flag}{wrong and f', not --{wrong}'}.", field=self.flag)
        options = {name: value for name, value in options.items() if value}
        if unknown := sorted(options.keys() - set(self.options)):
            raise Refusal(f"The report {self.name} cannot be narrowed by {unknown[0]}.", field=unknown[0])
        when: Any = date or today
        if self.flag == "period":
            when = Span.parse(period) if self.takes == "span" else Period.parse(period)
        if self.takes == "year" and when.quarter:
            raise Refusal(f"{quoted(period)} is a quarter. Give a year, such as {when.year}.", field="period")
        listing = self.build(when, **options)
        notes = [("Village", Settings("name").get("name", today) or "")]
        if self.is_frozen:
            is_closed = (when if self.takes == "date" else when.end) <= closed_through()
            notes.append(("Books", "Closed" if is_closed else f"Still open on {in_words(today)}, and may change"))
        return replace(listing, notes=notes)

    def totalled(self, listing: Listing) -> Listing:
        rows, totals = list(listing.rows), []
        for column in listing.columns:
            if (column.kind == "money" and column.adds_up) or column.key in self.sums:
                total = sum((column.of(row) or 0 for row in rows), 0 if column.kind == "money" else Decimal(0))
                totals.append((column.key, total))
        return replace(listing, rows=rows, totals=dict(totals))


def described(parcel_ids: Collection[int], day: date) -> list[Any]:
    """In a closed month, the owner as known when it was closed."""
    parcels = Parcel.objects.filter(pk__among=parcel_ids).order_by("sort_key", "key")
    owner = fact_on("owner", day, known_at=known_at(day))
    return list(parcels.values("number", "sort_key", parcel_id=F("pk"), owner=owner))


def entries_url(span: Span, **options: str) -> str:
    return f"{reverse('report', args=['entries'])}?{urlencode({'period': span, **options})}"


def drill(span: Span, by: Mapping[str, str] | None = None, **fixed: str) -> Callable[[Record], str]:
    """A link to the entries behind a figure. `by` gives the keys of the row that narrow them."""
    return lambda row: entries_url(span, **fixed, **{name: row[key] or "" for name, key in (by or {}).items()})
