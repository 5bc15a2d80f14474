"""The ledger's entries, and the journal that the village's own books take from them."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from typing import Any

from django.db.models import F, Q, QuerySet, Sum
from django.db.models.functions import ExtractYear
from django.urls import reverse

from billing.bills.models import CREDITS
from billing.ledger.models import Code, Entry
from billing.payments.models import METHODS, Deposit, Payment
from billing.payments.queries import deposited_payments
from billing.reports.framework import PARCEL, drill, entries_url
from billing.reports.spans import Span
from parcels.models import Parcel
from parcels.queries import numbered_like
from stormwater.core.calendar import in_words
from stormwater.core.errors import Refusal
from stormwater.core.lists import Listing
from stormwater.core.settings import Settings
from stormwater.core.tables.writing import Column, Record
from stormwater.core.text import listed, quoted

Kind = Entry.Kind
KINDS, ACCOUNTS = dict(Kind.choices), dict(Code.choices)
RELEASE = "Advance charges earned"
# Booked before the year that its bill covers, as December's charge for the next year is.
IN_ADVANCE = Q(kind=Kind.CHARGE, bill__service_start__year__gt=ExtractYear("booked_date"))


def parcel_numbered(text: str) -> Parcel:
    if len(found := numbered_like(text)) != 1:
        raise Refusal(f"There is no parcel {quoted(text)}.", field="parcel")
    return found[0]


def _rows(entries: QuerySet[Entry]) -> list[dict[str, Any]]:
    rows = entries.order_by("booked_date", "pk").values(
        *(
            "id",
            "key",
            "kind",
            "debit",
            "credit",
            "cents",
            "memo",
            "booked_date",
            "effective_date",
            "bill_id",
            "reverses_id",
        ),
        parcel_id=F("account__parcel"),
        number=F("account__parcel__number"),
        sort_key=F("account__parcel__sort_key"),
        bill_number=F("bill__number"),
        by=F("recorded_by__name"),
        reversed_key=F("reverses__key"),
    )
    return [{**row, "what": KINDS[row["kind"]] + " reversed" * bool(row["reverses_id"])} for row in rows]


def _entry_link(row: Record) -> str:
    return entries_url(Span(row["booked_date"], row["booked_date"]), parcel=row["number"] or "", kind=row["kind"])


DATE = Column("date", "Booked", "date", source="booked_date")
EFFECTIVE = Column("effective_date", "Takes effect", "date", on_page=False)
WHAT, MEMO, BY = Column("what", "Entry"), Column("memo", "Working or reason"), Column("by", "By")
BILL = Column("bill", "Bill", source="bill_number", link=lambda row: reverse("bill", args=[row["bill_id"]]))
SIGNED = Column("amount", "Amount", "money", link=_entry_link)


def _one_of(given: str, known: dict[Any, Any], field: str) -> list[str]:
    if unknown := [name for name in given.split(",") if name not in known]:
        raise Refusal(f"{quoted(unknown[0])} is not one of {listed(known, 'or', 30)}.", field=field)
    return given.split(",")


def entries(span: Span, *, parcel: str = "", kind: str = "", account: str = "") -> Listing:
    found = Entry.objects.filter(booked_date__range=span)
    if parcel:
        found = found.filter(account__parcel=parcel_numbered(parcel))
    if kind:
        found = found.filter(kind__in=_one_of(kind, KINDS, "kind"))
    codes = _one_of(account, ACCOUNTS, "account") if account else []
    if codes == [Code.DEFERRED]:
        found, codes = found.filter(IN_ADVANCE), list(CREDITS.values())
    elif codes:
        found = found.filter(Q(debit__in=codes) | Q(credit__in=codes))
    rows = _rows(found)
    columns = [
        Column("entry", "Number", "number", source="id", on_page=False),
        *(DATE, EFFECTIVE, WHAT, PARCEL, BILL),
        Column("debit", "Debit", words=ACCOUNTS),
        Column("credit", "Credit", words=ACCOUNTS),
        Column("amount", "Amount", "money", source="cents", adds_up=not codes),
    ]
    if codes:
        columns.append(Column("net", "Net debit to the account", "money"))
        for row in rows:
            row["net"] = row["cents"] * ((row["debit"] in codes) - (row["credit"] in codes))
    return Listing(f"Entries, {span.words}", [*columns, MEMO, BY], rows, "No entry matches.")


def _signed(found: QuerySet[Entry]) -> list[dict[str, Any]]:
    return [row | {"amount": -row["cents"] if row["reverses_id"] else row["cents"]} for row in _rows(found)]


def penalties(span: Span) -> Listing:
    rows = _signed(Entry.objects.filter(booked_date__range=span, kind__in=[Kind.PENALTY, Kind.SURCHARGE]))
    return Listing(
        f"Penalties, {span.words}", [DATE, EFFECTIVE, PARCEL, BILL, WHAT, SIGNED, MEMO], rows, "There were none."
    )


def waivers(span: Span) -> Listing:
    forgiven = Q(kind__in=[Kind.WAIVER, Kind.WRITE_OFF, Kind.REFUND_DECIDED])
    undone = Q(kind__in=[Kind.PAYMENT, Kind.CHARGE], reverses__isnull=False)
    rows = _rows(Entry.objects.filter(forgiven | undone, booked_date__range=span))
    for row in rows:
        # Each counts as it was done. Only a waiver that was itself undone counts back.
        row["amount"] = (
            -row["cents"] if row["reverses_id"] and row["kind"] not in (Kind.PAYMENT, Kind.CHARGE) else row["cents"]
        )
    columns = [DATE, EFFECTIVE, PARCEL, WHAT, SIGNED, MEMO, BY]
    return Listing(f"Waivers, voids and write-offs, {span.words}", columns, rows, "There were none.")


def receipts(span: Span) -> Listing:
    rows = _signed(Entry.objects.filter(booked_date__range=span, kind=Kind.PAYMENT))
    for row in rows:
        row["payment_id"] = int((row["reversed_key"] or row["key"]).split(":")[1])
    payments = Payment.objects.filter(pk__among={row["payment_id"] for row in rows})
    known = {p["id"]: p for p in payments.values("id", "method", "reference", batch=F("deposit"), receipt=F("number"))}
    columns = [
        DATE,
        Column("received", "Received", "date", source="effective_date"),
        Column("receipt", "Receipt", "number", link=lambda row: reverse("payment", args=[row["payment_id"]])),
        *(WHAT, PARCEL, Column("method", "Paid by", words=METHODS), Column("reference", "Reference")),
        *(Column("batch", "Batch", "number"), SIGNED),
    ]
    return Listing(f"Receipts, {span.words}", columns, [known[r["payment_id"]] | r for r in rows], "There were none.")


def deposits(span: Span) -> Listing:
    batches = Deposit.objects.filter(deposited_date__range=span).order_by("deposited_date", "pk")
    sums = deposited_payments().filter(deposit__in=batches).values_list("deposit", "method").annotate(Sum("cents"))
    cents = Counter({(pk, method): int(total) for pk, method, total in sums})
    rows = [
        {**row, **{m: cents[row["id"], m] for m in METHODS}, "amount": sum(cents[row["id"], m] for m in METHODS)}
        for row in batches.values("id", "name", "deposited_date", by=F("closed_by__name"))
    ]
    columns = [
        Column("date", "Deposited", "date", source="deposited_date"),
        Column("batch", "Batch", "number", source="id"),
        Column("name", "Name", link=lambda row: reverse("deposit", args=[row["id"]])),
        *(Column(method, label, "money") for method, label in METHODS.items()),
        *(Column("amount", "Amount", "money"), BY),
    ]
    return Listing(f"Deposits, {span.words}", columns, rows, "There were none.")


def postings(span: Span) -> Iterator[tuple[date, str, str, str, int]]:
    """Day, kind, debit, credit and cents. An advance charge is deferred, and earned on January 1 of its year."""
    found, revenue = Entry.objects.filter(booked_date__range=span), set(CREDITS.values())
    columns = ("booked_date", "kind", "debit", "credit")
    for day, kind, debit, credit, cents in (
        found.exclude(pk__in=found.filter(IN_ADVANCE)).values_list(*columns).annotate(Sum("cents"))
    ):
        yield day, kind, debit, credit, int(cents)
    advance = Entry.objects.filter(IN_ADVANCE, booked_date__lte=span.end).values_list(
        *columns, "bill__service_start__year"
    )
    for day, kind, debit, credit, year, cents in advance.annotate(Sum("cents")):
        if span.start <= day:
            yield (
                day,
                kind,
                Code.DEFERRED if debit in revenue else debit,
                Code.DEFERRED if credit in revenue else credit,
                int(cents),
            )
        if span.start <= (first := date(year, 1, 1)) <= span.end:
            sides = (debit, Code.DEFERRED) if debit in revenue else (Code.DEFERRED, credit)
            yield first, RELEASE, sides[0], sides[1], int(cents)


def _account(code: str, chart: Settings, day: date) -> dict[str, str]:
    return {"account": chart.get(f"chart.{code}", day) or str(code), "code": str(code), "name": str(ACCOUNTS[code])}


def _journal_link(row: Record) -> str:
    if row["kind"] == RELEASE:
        return entries_url(Span.months(row["date"].year - 1, 1, 12), account=Code.DEFERRED)
    return entries_url(Span(row["date"], row["date"]), kind=row["kind"], account=row["code"])


ACCOUNT, NAME = Column("account", "Account"), Column("name", "Name")


def journal(span: Span) -> Listing:
    sums, chart = Counter[tuple[date, str, bool, str]](), Settings("chart.")
    for day, kind, debit, credit, cents in postings(span):
        sums[day, kind, False, debit] += cents
        sums[day, kind, True, credit] += cents
    rows = [
        {
            **_account(code, chart, day),
            "date": day,
            "kind": kind,
            "debit": 0 if is_credit else cents,
            "credit": cents if is_credit else 0,
            "memo": str(KINDS.get(kind, kind)),
        }
        for (day, kind, is_credit, code), cents in sorted(sums.items())
    ]
    columns = [
        *(
            Column("date", "Date", "date"),
            ACCOUNT,
            Column("debit", "Debit", "money"),
            Column("credit", "Credit", "money"),
        ),
        *(NAME, Column("memo", "For", link=_journal_link), Column("code", "Our code", on_page=False)),
    ]
    return Listing(f"Journal, {span.words}", columns, rows, "Nothing was booked then.")


def account_totals(span: Span) -> Counter[str]:
    """Debits less credits."""
    totals = Counter[str]()
    for _, _, debit, credit, cents in postings(span):
        totals[debit] += cents
        totals[credit] -= cents
    return totals


def trial_balance(day: date) -> Listing:
    totals, chart = account_totals(Span.up_to(day)), Settings("chart.")
    year = account_totals(Span(date(day.year, 1, 1), day))
    rows = [
        {
            **_account(code, chart, day),
            "debit": max(totals[code], 0),
            "credit": max(-totals[code], 0),
            "this_year": year[code],
        }
        for code in Code
        if totals[code] or year[code]
    ]
    columns = [
        *(ACCOUNT, Column("name", "Name", link=drill(Span.up_to(day), {"account": "code"}))),
        *(Column("debit", "Debit", "money"), Column("credit", "Credit", "money")),
        Column("this_year", f"Net debit in {day.year}", "money"),
    ]
    return Listing(f"Trial balance on {in_words(day)}", columns, rows, "Nothing had been booked by then.")
