"""The three autumn steps of Wis. Stat. 66.0809(3). Each needs the one before, and is safe to repeat."""

from datetime import date

from django.db import transaction
from django.db.models import Max

from billing.bills.terms import how_to_pay
from billing.collections.letters import itemize
from billing.collections.services import move_retired_debt
from billing.ledger.models import Code, Entry
from billing.ledger.services import open_accounts, post_entry
from billing.penalties.models import Notice, RollYear
from billing.penalties.queries import replays
from billing.penalties.services import assess_penalties, reconcile
from billing.taxroll import queries
from parcels.letters import write_letter
from parcels.services import lock_parcels
from stormwater.core.calendar import DAY, in_words, last_day
from stormwater.core.errors import Refusal
from stormwater.core.letters import money_table, open_batch
from stormwater.core.models import LetterBatch, Lock, User
from stormwater.core.money import percent_of, show_cents, show_number
from stormwater.core.roles import Permission
from stormwater.core.settings import Settings
from stormwater.core.text import count_of


def step_days(year: int, settings: Settings) -> tuple[date, date, date]:
    """The notice's first day, then the last days to pay without the added penalty and before certification."""
    closures = settings.get("calendar.closures", date(year, 11, 1)) or ()
    return date(year, 10, 15), last_day(date(year, 11, 1), 0, closures), last_day(date(year, 11, 15), 0, closures)


def _begin(day: date, actor: User) -> RollYear | None:
    actor.require(Permission.KEEP_ACCOUNTS)
    Lock.take("tax roll")
    return RollYear.objects.filter(year=day.year).first()


def _noticed_parcels(year: RollYear) -> list[int]:
    return list(year.notices.values_list("account__parcel", flat=True))


@transaction.atomic
def give_notice(*, day: date, actor: User) -> str:
    """Given again in time, it reaches parcels since found to have been in arrears, as after a returned check."""
    year, settings = _begin(day, actor), Settings()
    already = f"Notice was already given on {in_words(year.notice_date)}. Nothing was changed." if year else ""
    if year and (year.is_surcharged or not year.notice_date <= day <= year.last_day_without_surcharge):
        return already
    first_day, free_until, pay_by = step_days(day.year, settings)
    statute = settings.get("tax_roll.lien_statute", day) or settings.get("tax_roll.special_charge_statute", day)
    if not statute:
        raise Refusal("The ordinance's settings name no statute for putting arrears on the tax roll.")
    if day < first_day:
        raise Refusal(f"It is too early. Notice is given on {in_words(first_day)}.")
    if day > free_until:
        raise Refusal(
            f"It is too late: owners must be able to pay by {in_words(free_until)}. If notice went out in "
            "time, give its date."
        )
    assess_penalties(day=day, actor=actor)
    move_retired_debt(day=day, actor=actor)
    percent = settings.get("tax_roll.surcharge_percent", day) or 0
    year = year or RollYear.objects.create(
        year=day.year,
        notice_date=day,
        last_day_without_surcharge=free_until,
        last_day_to_pay=pay_by,
        surcharge_percent=percent,
        stops_penalties=settings.get("tax_roll.monthly_penalties", day) == "stop",
        letters=open_batch(f"Tax roll notices of {in_words(day)}", actor=actor),
        recorded_by=actor,
    )
    trial, earlier = queries.trial_list(year.notice_date, day), set(_noticed_parcels(year))
    noticed = [row for row in trial if not row.held and row.parcel.pk not in earlier]
    if already and not noticed:
        return already
    # Its print file would lack the new letters.
    LetterBatch.objects.filter(pk=year.letters_id).update(print_file="", job=None)
    accounts = open_accounts([row.parcel.pk for row in noticed])
    for row in noticed:
        Notice.objects.create(
            roll_year=year,
            account_id=accounts[row.parcel.pk],
            cents=row.cents,
            bill_ids=[owed.debt.id for owed in row.unpaid],
        )
        values = {
            "year": day.year,
            "statute": statute,
            "arrears": money_table(*itemize(row.unpaid), ("Amount in arrears", row.cents)),
            "penalty": percent
            and (
                f"Unless it is paid by {in_words(free_until)}, a penalty of {show_number(percent)}% of what "
                f"remains will be added. On the whole amount, that is {show_cents(percent_of(row.cents, percent))}."
            ),
            "last_day": in_words(pay_by),
            "how_to_pay": how_to_pay(settings, day),
        }
        write_letter(
            parcel=row.parcel,
            kind="tax_roll_notice",
            values=values,
            settings=settings,
            day=day,
            batch=year.letters,
            actor=actor,
        )
    reconcile(parcel_ids=accounts, day=day, actor=actor)
    held = "".join(f"\nLeft off: {row.parcel}, {show_cents(row.cents)}. {row.held}." for row in trial if row.held)
    return (
        f"Gave notice to {count_of(len(noticed), 'parcel')} of {show_cents(sum(row.cents for row in noticed))}.{held}"
    )


@transaction.atomic
def add_surcharge(*, day: date, actor: User) -> str:
    """It falls on the day after the last day to pay without it, whenever the step is taken."""
    year = _begin(day, actor)
    if year is None:
        raise Refusal(f"The October notice of {day.year} has not been given. It comes first.")
    if day <= year.last_day_without_surcharge:
        raise Refusal(
            f"It is too early. Owners may pay without it through {in_words(year.last_day_without_surcharge)}."
        )
    if year.is_surcharged:
        return "The penalty was already added. Nothing was changed."
    year.is_surcharged = True
    year.save()
    assess_penalties(day=day, actor=actor)
    added = Entry.objects.filter(kind=Entry.Kind.SURCHARGE, effective_date=year.last_day_without_surcharge + DAY)
    return f"Added {show_cents(sum(entry.cents for entry in added))} to {count_of(len(added), 'parcel')}."


@transaction.atomic
def certify(*, day: date, actor: User) -> str:
    """What remains of noticed debt leaves the owner's balance, and becomes due from the tax roll."""
    year = _begin(day, actor)
    if year is None or not year.is_surcharged:
        raise Refusal(f"The {'November penalty' if year else 'October notice'} of {day.year} comes first.")
    if day <= year.last_day_to_pay:
        raise Refusal(f"It is too early. Owners may pay through {in_words(year.last_day_to_pay)}.")
    if year.certified_date:
        return f"The arrears were already certified on {in_words(year.certified_date)}. Nothing was changed."
    assess_penalties(day=day, actor=actor)
    parcel_ids = set(_noticed_parcels(year)) - queries.government_land(day)
    lock_parcels(parcel_ids)
    total, count = 0, 0
    # Payments that are already entered count even if dated later, or the county would collect them again.
    for books, replay in replays(date.max, parcel_ids, posted_only=True):
        notice = next(notice for notice in books.history.notices if notice.year == year.year)
        unpaid = [o for o in replay.unpaid if o.debt.id in notice.bill_ids and not replay.is_stayed(o.debt, day)]
        surcharges = [d for d in replay.derived.values() if d.kind == "surcharge" and d.day == notice.surcharge_day]
        left = min(
            sum(owed.cents for owed in unpaid), replay.remaining_of(notice, day) + sum(d.cents for d in surcharges)
        )
        total, count = total + left, count + bool(left)
        for owed in unpaid:
            if cents := min(left, owed.cents):
                left -= cents
                post_entry(
                    key=f"certified:{year.year}:{owed.debt.id}",
                    kind=Entry.Kind.CERTIFIED,
                    debit=Code.DUE_FROM_TAX_ROLL,
                    credit=Code.RECEIVABLE,
                    cents=cents,
                    day=day,
                    account_id=books.account_id,
                    bill_id=owed.debt.id,
                    memo=f"December {year.year} tax bill",
                    actor=actor,
                )
    year.certified_date, year.last_entry_id = day, Entry.objects.aggregate(last=Max("pk", default=0))["last"]
    year.save()
    reconcile(parcel_ids=parcel_ids, day=day, actor=actor)
    return f"Certified {show_cents(total)} on {count_of(count, 'parcel')}."


STEPS = {"notice": give_notice, "surcharge": add_surcharge, "certify": certify}
