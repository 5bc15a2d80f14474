from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet, Subquery, Sum, TextField, Value
from django.db.models.functions import Coalesce, NullIf

from billing.collections.models import Lineage, PaymentPlan, ReturnedMail
from billing.payments.models import PaymentPart
from parcels.models import Excuse, Ownership, Parcel
from parcels.queries import fact_on
from stormwater.core.calendar import add_months
from stormwater.core.money import split_cents


class PlanStanding(NamedTuple):
    plan: PaymentPlan
    schedule: list[tuple[date, int]]
    paid: int
    behind: int

    @property
    def is_finished(self) -> bool:
        return self.paid >= self.plan.cents


def plan_standings(plans: QuerySet[PaymentPlan], day: date) -> Iterator[PlanStanding]:
    since = PaymentPart.standing().filter(parcel=OuterRef("parcel"), query="", recorded_at__gt=OuterRef("recorded_at"))
    paid = Subquery(since.values("parcel").annotate(total=Sum("cents")).values("total"))
    for plan in plans.filter(voided_at=None).select_related("parcel").annotate(paid=paid):
        schedule = [
            (add_months(plan.first_date, n), cents)
            for n, cents in enumerate(split_cents(plan.cents, [1] * plan.installments))
        ]
        due = sum(cents for on, cents in schedule if on < day)
        yield PlanStanding(plan, schedule, int(plan.paid or 0), max(0, due - int(plan.paid or 0)))


def undeliverable(day: date) -> list[ReturnedMail]:
    mailing, site = (fact_on(name, day, parcel="parcel") for name in ("mailing_address", "site_address"))
    present = Coalesce(NullIf(mailing, Value("")), site, Value(""), output_field=TextField())
    returned = ReturnedMail.objects.filter(address=present).select_related("parcel").order_by("pk")
    return list({mail.parcel_id: mail for mail in returned}.values())


def heirs(day: date) -> dict[int, list[Lineage]]:
    """By retired parcel, in the order that they were retired."""
    found = defaultdict(list)
    for link in (
        Lineage.objects.filter(effective_date__lte=day)
        .select_related("parent", "child")
        .order_by("effective_date", "pk")
    ):
        found[link.parent_id].append(link)
    return found


def sold_since_excused(day: date) -> QuerySet[Parcel]:
    """Parcels whose excuse is in force, but was given under a former owner."""
    latest = Excuse.standing().filter(parcel=OuterRef("pk"), effective_date__lte=day).reverse()
    owners = Ownership.standing().filter(effective_date__lte=day, is_correction=False)
    former = owners.filter(parcel=OuterRef("parcel"), effective_date__lt=OuterRef("effective_date"))
    sales = owners.filter(Exists(former), parcel=OuterRef("pk"), effective_date__gt=OuterRef("given"))
    given = Parcel.objects.filter(pk__in=Excuse.standing().values("parcel")).alias(
        given=Subquery(latest.values("effective_date")[:1]), in_force=Subquery(latest.values("in_force")[:1])
    )
    return given.filter(Exists(sales), children=None).exclude(in_force=False)
