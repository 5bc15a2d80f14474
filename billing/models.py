"""Django looks for an app's models here. Each topic keeps its own."""

from billing.bills.models import Bill, BillLine, Mailing, Terms
from billing.ledger.models import Account, Entry
from billing.rates.models import RateSchedule, SpecialCharge
from billing.runs.models import Run, RunItem

__all__ = [
    "Account",
    "Bill",
    "BillLine",
    "Entry",
    "Mailing",
    "RateSchedule",
    "Run",
    "RunItem",
    "SpecialCharge",
    "Terms",
]
