from datetime import date
from decimal import Decimal

from django.db import transaction

from adjustments.models import Multiplier
from parcels.models import Ownership, Parcel
from parcels.services import lock_parcels
from stormwater.core.errors import Refusal
from stormwater.core.models import Source, User
from stormwater.core.roles import Permission


@transaction.atomic
def record_multiplier(
    *, parcel: Parcel, multiplier: Decimal, effective_date: date, note: str, actor: User
) -> Multiplier:
    """`effective_date` is its first day. It never changes a charge that is already posted."""
    actor.require(Permission.DECIDE)
    if not 0 <= multiplier <= 1 or multiplier != round(multiplier, 6):
        raise Refusal("A multiplier is from 0 to 1, with up to six decimal places.", field="multiplier")
    lock_parcels([parcel.pk])
    return Multiplier.objects.create(
        parcel=parcel,
        ownership=Ownership.standing().filter(parcel=parcel, effective_date__lte=effective_date).last(),
        multiplier=multiplier,
        effective_date=effective_date,
        source=Source.DECISION,
        source_note=note,
        recorded_by=actor,
    )
