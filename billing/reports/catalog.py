"""The reports. Each is a title, columns and rows, which a page, a file and `report NAME` all use."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from billing.bills.rules import Period
from billing.ledger.queries import balances
from billing.rates.queries import load_law
from billing.reports import collections
from billing.reports.collections import PARCEL
from billing.runs import register
from billing.runs.queries import run_for
from parcels.queries import class_labels, whole_roll
from parcels.roll import Standing
from parcels.rules import CHANNELS
from stormwater.core.calendar import in_words
from stormwater.core.deadlines.views import deadline_listing
from stormwater.core.errors import Refusal
from stormwater.core.lists import Listing
from stormwater.core.money import to_decimal
from stormwater.core.tables.writing import Column

STANDINGS = {
    "chargeable": "Chargeable",
    "zero": "No ERUs",
    "excused": "Excused",
    "held": "Held",
    "not_on_roll": "Not on the roll",
}


@dataclass(frozen=True)
class Report:
    name: str
    title: str
    about: str
    takes: Literal["date", "period"]
    build: Callable[[Any], Listing]


def erus(day: date) -> Listing:
    law, rows = load_law(), []
    for position, (roll, parcel) in enumerate(whole_roll(law)):
        assessment, facts = roll.assess(parcel, day), parcel.nearest(day)
        is_zero = assessment.standing == Standing.CHARGEABLE and not assessment.erus
        rows.append(
            {
                "parcel_id": parcel.id,
                "number": parcel.number,
                "sort_key": position,
                "owner": facts.owner,
                "site_address": facts.site_address,
                "class": assessment.customer_class,
                "dwelling_units": facts.dwelling_units,
                "impervious_sqft": facts.impervious_sqft,
                "erus": None if assessment.erus is None else to_decimal(assessment.erus),
                "status": "zero" if is_zero else assessment.standing.value,
                "channel": assessment.channel,
                "reason": assessment.reason,
                "working": " ".join(assessment.working),
            }
        )
    columns = [
        PARCEL,
        Column("class", "Class", words=class_labels(law.classes.on(day) or {})),
        Column("erus", "ERUs", "number"),
        Column("status", "Status", words=STANDINGS),
        Column("reason", "Reason"),
        Column("channel", "Channel", words=CHANNELS, on_page=False),
        Column("owner", "Owner", on_page=False),
        Column("site_address", "Site address"),
        Column("dwelling_units", "Dwelling units", "number", on_page=False),
        Column("impervious_sqft", "Impervious sq ft", "number", on_page=False),
        Column("working", "Working", on_page=False),
    ]
    return Listing(f"ERU roll on {in_words(day)}", columns, rows, "No parcel matches.")


def billing_register(period: Period) -> Listing:
    run = run_for(period)
    if run.is_working:
        raise Refusal(
            f"The {run} is not finished ({run.get_status_display().lower()}). Ask again when it is.", field="period"
        )
    rows = list(register.register_rows(run, run.items.all()))
    return Listing(f"Register of the {run}", register.register_columns(run), rows, "No parcel matches.")


def owners_balances(day: date) -> Listing:
    owing = balances(day)
    rows = [row | {"balance": owing[row["parcel_id"]]} for row in collections.described(owing, day)]
    columns = [PARCEL, collections.OWNER, Column("balance", "Balance", "money")]
    return Listing(f"Balances on {in_words(day)}", columns, rows, "Nothing is owed on that day.")


def export(period: Period) -> Listing:
    rows = list(register.export_rows(run_for(period).bills.all()))
    empty = "No posted charge of this run goes to another billing system."
    return Listing(f"Amounts of {period} for the other billing system", register.EXPORT_COLUMNS, rows, empty)


REPORTS = {
    report.name: report
    for report in [
        Report("erus", "ERU roll", "Every parcel's class and ERUs on a day, and why any is held.", "date", erus),
        Report("register", "Billing register", "What a run billed, excused and held.", "period", billing_register),
        Report("balances", "Balances", "Who owes what on a day.", "date", owners_balances),
        Report(
            "tax-roll",
            "Tax roll charges",
            "What goes on a December tax bill. Its period is that December's year.",
            "period",
            collections.tax_roll_charges,
        ),
        Report(
            "arrears",
            "Arrears for the October notice",
            "The trial list, and after the notice its frozen amounts. Its period is a year.",
            "period",
            collections.arrears,
        ),
        Report("aging", "Aging", "What is owed on a day, by how long it is past due.", "date", collections.aging),
        Report(
            "corrections",
            "Corrections to review",
            "A month's voids, moves, refunds, waivers, write-offs and rebills.",
            "date",
            collections.corrections,
        ),
        Report(
            "exceptions",
            "Charges missed through excuses",
            "Who switched a parcel off, and what a run lost by it.",
            "period",
            collections.exceptions,
        ),
        Report("deadlines", "Deadlines", "Every clock that is running on a day.", "date", deadline_listing),
        Report("export", "Other billing system", "A quarter's amounts on the export channel.", "period", export),
    ]
}
