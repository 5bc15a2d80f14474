"""A letter about one parcel, addressed as its bills are."""

from datetime import date
from typing import Any

from billing.bills.rules import NO_OWNER, address_of
from parcels.addresses import Address
from parcels.models import Parcel
from parcels.queries import statements_of
from parcels.roll import Facts, fold
from stormwater.core.models import Letter, LetterBatch, User
from stormwater.core.money import show_cents
from stormwater.core.settings import Settings, letterhead
from stormwater.core.text import one_line


def facts_of(parcel: Parcel, day: date) -> Facts:
    return fold(statements_of([parcel.pk])[parcel.pk]).on(day) or Facts()


def table(*rows: tuple[str, int]) -> dict[str, Any]:
    return {"rows": [(label, show_cents(cents)) for label, cents in rows]}


def how_to_pay(settings: Settings, day: date) -> str:
    head = letterhead(settings, day)
    call = f" With questions, call {head['phone']}." if head["phone"] else ""
    return (
        f"Make your check payable to {head['payable_to']}, write the parcel number on it, and send it to "
        f"{one_line(head['remit_to'], ', ')}.{call}"
    )


def write_letter(
    *,
    parcel: Parcel,
    kind: str,
    subject: str,
    body: list[Any],
    settings: Settings,
    day: date,
    batch: LetterBatch | None = None,
    to: tuple[str, str] | None = None,
    actor: User,
) -> Letter:
    """To the owner (billing, B), unless `to` gives another name and address."""
    facts = facts_of(parcel, day)
    addressee, address = to or (
        facts.owner or NO_OWNER,
        address_of(facts, settings.get("letterhead.city_line", day) or ""),
    )
    return Letter.objects.create(
        case_file_id=parcel.case_file_id,
        batch=batch,
        kind=kind,
        letter_date=day,
        addressee=addressee,
        address=str(Address.parse(address)),
        subject=f"{subject}: parcel {', '.join(filter(None, [parcel.number, facts.site_address]))}",
        body=[part for part in body if part],
        letterhead=letterhead(settings, day),
        recorded_by=actor,
    )
