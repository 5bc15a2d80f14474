from datetime import date

from django.db import transaction

from billing.rates.models import RateSchedule
from billing.rates.services import adopt_rates
from stormwater.core import casefiles
from stormwater.core.calendar import in_words
from stormwater.core.dated import BEGINNING
from stormwater.core.models import Lock, Setting, Source, User
from stormwater.core.roles import Permission
from stormwater.core.settings import decode, encode
from stormwater.core.text import count_of, listed
from stormwater.desk.ordinance.reading import Ordinance


@transaction.atomic
def load_ordinance(*, ordinance: Ordinance, effective_date: date | None = None, actor: User) -> str:
    """Without a date it replaces the ordinance from the start; with one it is an amendment. Says what changed.

    A file is compared with what files said before, not with what staff entered. So loading one again undoes
    nobody's work, and what an earlier profile said and this one does not becomes blank.
    """
    actor.require(Permission.ADMINISTER)
    Lock.take("ordinance")
    day, reason = effective_date or BEGINNING, f"Replaced by loading {ordinance.title}."
    earlier = {row.key: row for row in Setting.standing().filter(source=Source.ORDINANCE, effective_date__lte=day)}
    settings = 0
    for key in {**ordinance.settings, **earlier}:
        value, row = ordinance.settings.get(key), earlier.get(key)
        if value == (decode(row.value) if row else None):
            continue
        settings += 1
        if row and row.effective_date == day:
            row.void(reason=reason, actor=actor)
        if value is not None or effective_date:
            Setting.objects.create(
                key=key,
                value=encode(value),
                effective_date=day,
                source=Source.ORDINANCE,
                source_note=ordinance.title,
                recorded_by=actor,
            )
    days = [fields["effective_date"] for fields in ordinance.rates]
    unlisted = RateSchedule.standing().exclude(effective_date__in=days)
    # A file speaks for the rates from its first on, so a corrected date must not leave the wrong one behind.
    rates = unlisted.filter(source=Source.ORDINANCE, effective_date__gt=min(days, default=date.max)).update(
        **RateSchedule.voiding(reason, actor)
    )
    for fields in ordinance.rates:
        that_day = RateSchedule.objects.filter(effective_date=fields["effective_date"])
        standing, from_file = (that_day.filter(voided_at=None).first(), that_day.filter(source=Source.ORDINANCE).last())
        if not any(
            known and all(getattr(known, name) == value for name, value in fields.items())
            for known in (standing, from_file)
        ):
            adopt_rates(**fields, replaces=standing, reason=reason, source=Source.ORDINANCE, actor=actor)
            rates += 1
    if not settings and not rates:
        return f"{ordinance.title} is already loaded. Nothing was changed."
    since = f" from {in_words(day)}" if effective_date else ""
    changed = f"{count_of(settings, 'setting')} and {count_of(rates, 'rate schedule')} changed"
    kept = listed(in_words(schedule.effective_date) for schedule in unlisted)
    kept = f" Rates that it does not list stay in force, from {kept}." if kept else ""
    return casefiles.log(None, f"Loaded {ordinance.title}{since}: {changed}.{kept}", actor=actor).text
