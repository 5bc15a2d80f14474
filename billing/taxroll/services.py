"""The county's file, special assessments, and the money that the county pays back."""

import hashlib
from collections.abc import Mapping
from datetime import date
from functools import partial
from typing import Any

from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import Max

from billing.ledger.models import Code, Entry
from billing.ledger.queries import standing
from billing.ledger.services import open_accounts, post_entry, reverse_entries
from billing.taxroll import queries
from billing.taxroll.layout import write_county_file
from billing.taxroll.models import CountyFile, Settlement, SpecialAssessment
from parcels.models import Parcel
from parcels.services import lock_parcels
from stormwater.core import casefiles
from stormwater.core.errors import Refusal
from stormwater.core.models import Lock, User
from stormwater.core.money import show_cents
from stormwater.core.roles import Permission
from stormwater.core.settings import Settings


@transaction.atomic
def enter_assessment(*, parcel: Parcel, cents: int, actor: User, **terms: Any) -> SpecialAssessment:
    actor.require(Permission.KEEP_ACCOUNTS)
    if cents <= 0:
        raise Refusal("The amount must be more than zero.", field="cents")
    levied = SpecialAssessment.objects.create(parcel=parcel, cents=cents, recorded_by=actor, **terms)
    casefiles.log(parcel.case_file, f"Special assessment of {show_cents(cents)}: {levied.name}.", actor=actor)
    return levied


@transaction.atomic
def end_assessment(*, assessment: SpecialAssessment, reason: str, actor: User) -> None:
    """No later county file carries it. Files already sent stay as they are."""
    actor.require(Permission.KEEP_ACCOUNTS)
    assessment.void(reason=reason, actor=actor)
    casefiles.log(assessment.parcel.case_file, f"Ended the special assessment {assessment.name}: {reason}", actor=actor)


def _post_installments(year: int, day: date, actor: User) -> None:
    due = {
        f"assessment:{levied.pk}:{year}": (levied, cents) for levied, cents in queries.installments_due(year) if cents
    }
    posted = standing(Entry.objects.filter(kind=Entry.Kind.ASSESSMENT, effective_date__year=year))
    reverse_entries(
        entries=posted.exclude(key__in=due), booked_date=day, memo="Left off a corrected county file", actor=actor
    )
    lock_parcels([levied.parcel_id for levied, _ in due.values()])
    accounts = open_accounts({levied.parcel_id for levied, _ in due.values()})
    for key, (levied, cents) in due.items():
        post_entry(
            key=key,
            kind=Entry.Kind.ASSESSMENT,
            debit=Code.DUE_FROM_TAX_ROLL,
            credit=Code.ASSESSMENT_REVENUE,
            cents=cents,
            day=date(year, 12, 1),
            booked_date=day,
            account_id=accounts[levied.parcel_id],
            memo=levied.name,
            actor=actor,
        )


@transaction.atomic
def make_county_file(*, year: int, reason: str = "", day: date, actor: User) -> CountyFile:
    """A second one for the year is a corrected file, which replaces the first whole and needs a reason."""
    actor.require(Permission.KEEP_ACCOUNTS)
    Lock.take("tax roll")
    version = CountyFile.objects.filter(year=year).count()
    if version and not reason.strip():
        raise Refusal("Say why a corrected file is needed.", field="reason")
    _post_installments(year, day, actor)
    rows = queries.roll_rows(year)
    if not rows:
        raise Refusal(f"Nothing is ready for the December {year} tax bill.")
    content, extension = write_county_file(rows, year, partial(Settings("county.").get, day=day))
    name = f"stormwater-tax-roll-{year}{f'-corrected-{version}' if version else ''}.{extension}"
    return CountyFile.objects.create(
        year=year,
        name=name,
        file=ContentFile(content, name),
        digest=hashlib.sha256(content).hexdigest(),
        lines=queries.lines_of(rows),
        last_entry_id=Entry.objects.aggregate(last=Max("pk"))["last"],
        cents=sum(row["amount"] for row in rows),
        reason=reason,
        recorded_by=actor,
    )


@transaction.atomic
def record_settlement(
    *,
    year: int,
    round: str,
    received_date: date,
    cents: int,
    by_parcel: Mapping[Parcel, int] | None = None,
    day: date,
    actor: User,
) -> Settlement:
    actor.require(Permission.KEEP_ACCOUNTS)
    Lock.take("tax roll")
    if by_parcel and sum(by_parcel.values()) != cents:
        raise Refusal(f"The parcels' amounts come to {show_cents(sum(by_parcel.values()))}.", field="cents")
    left = sum(queries.in_ledger(year).values()) - queries.settled(year)
    if not 0 < cents <= left:
        raise Refusal(
            f"The amount must be more than zero and at most the {show_cents(left)} still due for {year}.", field="cents"
        )
    settlement = Settlement.objects.create(
        year=year, round=round, received_date=received_date, cents=cents, recorded_by=actor
    )
    lock_parcels([parcel.pk for parcel in by_parcel or ()])
    accounts = open_accounts([parcel.pk for parcel in by_parcel or ()])
    shares: dict[int | None, int] = {accounts[parcel.pk]: share for parcel, share in (by_parcel or {}).items()} or {
        None: cents
    }
    for account_id, share in shares.items():
        post_entry(
            key=f"settlement:{settlement.pk}:{account_id}",
            kind=Entry.Kind.SETTLEMENT,
            debit=Code.CASH,
            credit=Code.DUE_FROM_TAX_ROLL,
            cents=share,
            day=received_date,
            booked_date=day,
            account_id=account_id,
            memo=f"{settlement.get_round_display()}, for the {year} roll",
            actor=actor,
        )
    return settlement


@transaction.atomic
def void_settlement(*, settlement: Settlement, reason: str, day: date, actor: User) -> None:
    actor.require(Permission.KEEP_ACCOUNTS)
    settlement.void(reason=reason, actor=actor)
    reverse_entries(
        entries=Entry.objects.filter(key__startswith=f"settlement:{settlement.pk}:"),
        booked_date=day,
        memo=reason,
        actor=actor,
    )
