"""The page that staff open on."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from billing.ledger.models import Code
from billing.ledger.queries import net, owners_entries
from billing.models import Bill, Run
from billing.rates.queries import rate_schedules
from billing.runs.queries import live_runs
from billing.runs.schedule import due_periods
from parcels.models import Parcel, RollImport
from parcels.queries import open_twin_reviews
from parcels.rules import Channel
from stormwater.core import clock
from stormwater.core.access import actor_of, requires
from stormwater.core.models import Job, User
from stormwater.core.roles import Permission
from stormwater.core.settings import Settings
from stormwater.core.text import count_of
from stormwater.desk.setup import steps

MOST_OF_A_KIND = 5


class Task(NamedTuple):
    text: str
    url: str
    detail: str = ""


def _billing_tasks(today: date) -> Iterator[Task]:
    for period in due_periods(Settings(), today):
        yield Task(f"Preview the {period.title}", f"{reverse('run_start')}?period={period}", "It is due.")
    unmailed = Bill.objects.filter(run=OuterRef("pk"), mailing=None).exclude(channel=Channel.TAX_ROLL)
    for run in (
        live_runs()
        .annotate(to_mail=Exists(unmailed))
        .filter(~Q(status=Run.Status.POSTED) | Q(to_mail=True))
        .order_by("pk")
    ):
        if run.status == Run.Status.PREVIEWED:
            yield Task(f"Review and approve the {run}", run.get_absolute_url(), "Its preview is ready.")
        elif run.is_working:
            yield Task(f"Follow the {run}", run.get_absolute_url(), f"{run.get_status_display()}.")
        else:
            yield Task(
                f"Mail the {run}", run.get_absolute_url(), "Its bills have no due date until you record the mailing."
            )


def _parcel_tasks() -> Iterator[Task]:
    holding = live_runs().annotate(held=Count("items", filter=Q(items__status="held"))).filter(held__gt=0)
    for run in holding.order_by("-period")[:MOST_OF_A_KIND]:
        url = f"{reverse('run_register', args=[run.pk])}?show=held"
        yield Task(f"Mend {count_of(run.held, 'held parcel')} in the {run}", url, "A held parcel is not charged.")
    for review in open_twin_reviews().select_related("parcel", "twin")[:MOST_OF_A_KIND]:
        yield Task(
            f"Review parcel {review.parcel}", review.parcel.get_absolute_url(), f"It may be a copy of {review.twin}."
        )


def _tasks(user: User, today: date) -> Iterator[Task]:
    if user.may(Permission.RUN_BILLING):
        yield from _billing_tasks(today)
    if (
        user.may(Permission.IMPORT_ROLL)
        and (latest := RollImport.standing().last())
        and latest.status != RollImport.Status.APPLIED
    ):
        yield Task(f"Finish importing {latest.name}", latest.get_absolute_url(), f"{latest.get_status_display()}.")
    if user.may(Permission.EDIT_PARCELS):
        yield from _parcel_tasks()
    if user.may(Permission.ADMINISTER) and (
        failed := Job.objects.filter(status=Job.Status.FAILED, kind="email").count()
    ):
        yield Task(f"Look at {count_of(failed, 'email')} that could not be sent", reverse("job_list"))


@requires(Permission.READ)
def home(request: HttpRequest) -> HttpResponse:
    user, today, set_up = actor_of(request), clock.today(), steps()
    context = {
        "today": today,
        "steps": [(step, user.may(step.permission)) for step in set_up]
        if not all(step.is_done for step in set_up)
        else [],
        "tasks": list(_tasks(user, today)),
        "parcel_count": Parcel.objects.count(),
        "schedule": rate_schedules().on(today),
        "owed": int(owners_entries(today).aggregate(cents=net(Code.RECEIVABLE))["cents"]),
    }
    return render(request, "desk/home.html", context)
