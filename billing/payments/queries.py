from collections.abc import Collection
from datetime import date

from django.db.models import Q, QuerySet, Sum

from billing.bills.models import Bill
from billing.ledger.models import Code, Entry
from billing.ledger.queries import net
from billing.payments.models import METHODS, Deposit, Payment, PaymentPart
from parcels import numbers
from parcels.models import Parcel
from parcels.queries import fact_on, search
from stormwater.core.calendar import add_months
from stormwater.core.errors import Refusal
from stormwater.core.text import listed, quoted


def waiting_parts() -> QuerySet[PaymentPart]:
    return PaymentPart.standing().filter(outcome="").exclude(query="")


def bill_numbered(text: str) -> Bill | None:
    """With or without its dashes."""
    digits = text.replace("-", "").replace(" ", "")
    spellings = {f"{digits[:3]}-{digits[3:9]}-{digits[9:-1]}-{digits[-1:]}".replace("--", "-"), text}
    return Bill.objects.select_related("account__parcel").filter(number__in=spellings).first()


def find_account(text: str, day: date) -> tuple[Parcel, Bill | None]:
    """From a stub's bill number, a parcel number, or a search that has one answer."""
    if parcel := Parcel.objects.filter(key=numbers.key_of(text)).first():
        return parcel, None
    if bill := bill_numbered(text):
        return bill.account.parcel, bill
    found = list(search(Parcel.objects.order_by("sort_key"), text).annotate(owner=fact_on("owner", day))[:7])
    if len(found) != 1:
        names = listed((f"{parcel} ({parcel.owner or 'no owner'})" for parcel in found[:6]), "or")
        raise Refusal(
            f"{quoted(text)} could be {names}. Type the number."
            if found
            else f"No bill or parcel matches {quoted(text)}."
        )
    return found[0], None


def totals_by_method(deposit: Deposit) -> dict[str, int]:
    """A check that came back was still deposited."""
    counted = Payment.objects.filter(Q(voided_at=None) | Q(returned_date__isnull=False), deposit=deposit)
    sums = dict(counted.values_list("method").annotate(Sum("cents")))
    return {method: int(sums.get(method, 0)) for method in METHODS}


def certifications(parcel_ids: Collection[int], day: date) -> QuerySet[Entry]:
    """Arrears that went to the county within a year of a day, and may be on a tax bill still."""
    return Entry.objects.filter(
        kind=Entry.Kind.CERTIFIED, account__parcel__among=parcel_ids, effective_date__gt=add_months(day, -12)
    )


def certified_cents(parcel_id: int, day: date) -> int:
    return int(certifications([parcel_id], day).aggregate(cents=net(Code.DUE_FROM_TAX_ROLL))["cents"])
