"""What the board decides for all adjustments: its criteria (A), and the budget that sets each year's floors."""

from collections.abc import Sequence
from datetime import date

from django.core.files import File
from django.db import transaction

from adjustments.models import Budget, Criteria
from stormwater.core import casefiles
from stormwater.core.errors import Refusal
from stormwater.core.models import CaseFile, User
from stormwater.core.roles import Permission


def record_budget(*, year: int, source: str, actor: User, **cents: int) -> Budget:
    """Entered again, it replaces the year's figures. No multiplier in force changes."""
    actor.require(Permission.KEEP_BUDGET)
    if min(cents.values()) < 0 or not sum(cents.values()):
        raise Refusal("No amount can be negative, and they must add up to more than zero.")
    return Budget.objects.create(year=year, source=source, recorded_by=actor, **cents)


@transaction.atomic
def record_criteria(
    *, resolution: str, effective_date: date, text: str, attachments: Sequence[File] = (), actor: User
) -> Criteria:
    actor.require(Permission.FILE_CASES)
    case_file = CaseFile.objects.create()
    for file in attachments:
        casefiles.keep_attachment(case_file=case_file, file=file, actor=actor)
    return Criteria.objects.create(
        resolution=resolution, effective_date=effective_date, text=text, case_file=case_file, recorded_by=actor
    )
