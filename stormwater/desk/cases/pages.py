"""The list of cases, and one case's page."""

from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from adjustments import queries as adjustments
from adjustments.models import Adjustment
from appeals import queries as appeals
from appeals.models import Appeal, Challenge
from billing.corrections.models import Correction
from billing.ledger.models import Code
from billing.ledger.queries import standing
from parcels.cases.models import Case
from parcels.cases.summaries import summary_of
from parcels.cases.workflows import WORKFLOWS, all_cases, load_case
from parcels.queries import is_sold
from stormwater.core import clock
from stormwater.core.access import actor_of, requires
from stormwater.core.deadlines.clocks import Days
from stormwater.core.forms import TextField
from stormwater.core.lists import Listing, list_page
from stormwater.core.models import User
from stormwater.core.roles import Permission, Role
from stormwater.core.tables.writing import Column
from stormwater.core.text import squash

# A move, its button, its page and who may make it. The first that applies is the next step.
ACTIONS = [
    ("complete", "Mark it complete", "adjustment_complete", Permission.DECIDE),
    ("deny", "Review and determine", "adjustment_determine", Permission.DECIDE),
    ("ask", "Ask for more", "adjustment_ask", Permission.DECIDE),
    ("review", "Keep or revoke", "adjustment_review", Permission.DECIDE),
    ("recertify", "Enter a recertification", "adjustment_recertify", Permission.FILE_CASES),
    ("settle_area", "Determine the area", "settle_area", Permission.DECIDE),
    ("settle_address", "Review the address", "settle_address", Permission.KEEP_MINUTES),
]
COLUMNS = [
    Column("reference", "Case", link=lambda row: reverse("case", args=[row["reference"]])),
    Column("status", "Status"),
    Column("next_day", "Next last day", "date"),
    Column("kind", "Kind"),
    Column("parcel", "Parcel"),
    Column("customer", "Customer"),
    Column("received", "Received", "date"),
]


class Filters(forms.Form):
    q = TextField(label="Containing", required=False)
    show = forms.ChoiceField(label="Show", required=False, choices={"": "Open cases", "all": "All cases"})


@requires(Permission.READ)
def case_list(request: HttpRequest) -> HttpResponseBase:
    today, filters = clock.today(), Filters(request.GET)
    asked = filters.cleaned_data if filters.is_valid() else {"q": "", "show": ""}
    rows = [
        {
            "reference": case.reference,
            "kind": WORKFLOWS[case.kind].label,
            "parcel": case.parcel.number,
            "customer": case.customer,
            "received": case.received_date,
            "status": "Overdue. " * any(c.is_open(today) and c.is_past(today) for c in progress.clocks)
            + progress.status,
            "next_day": min((c.limit.due_date for c in progress.clocks if c.is_open(today)), default=None),
        }
        for case, progress in all_cases(Days(), today)
        if progress.is_open or asked["show"] or asked["q"]
    ]
    words = [squash(word) for word in asked["q"].split()]
    rows = [row for row in rows if all(word in squash(" ".join(map(str, row.values()))) for word in words)]
    rows.sort(key=lambda row: (row["next_day"] or date.max, row["reference"]))
    empty = "No case matches."
    return list_page(request, "cases/cases.html", Listing("Cases", COLUMNS, rows, empty), filters=filters)


class Action(NamedTuple):
    label: str
    url: str


def _moves(case: Any, days: Days, today: date) -> set[str]:
    moves = set(case.MOVES[case.stage])
    if isinstance(case, Adjustment):
        found = next(adjustments.in_force(today, pk=case.pk), None)
        limit = found and adjustments.time_to_recertify(case, found.row.grant, days, today)
        filing = adjustments.unreviewed(case)
        if not found or not (filing or found.flags or (limit and today > limit.due_date)):
            moves.discard("review")
        if not found or filing:
            moves.discard("recertify")
    return moves


def _actions(case: Case, moves: set[str], user: User) -> Iterator[Action]:
    for move, label, page, permission in ACTIONS:
        if move in moves and user.may(permission):
            yield Action(label, reverse(page, args=[case.reference]))


def _refunds(case: Challenge, today: date) -> Iterator[dict[str, Any]]:
    for refund in appeals.refunds_of(case):
        yield {
            "refund": refund,
            "uses": standing(refund.entries.filter(debit=Code.REFUNDS_DUE)).select_related("bill").order_by("pk"),
            "waiting": refund.corrections.filter(status=Correction.Status.WAITING).first(),
            "is_sold": is_sold(case.parcel, refund.ownership_id, today),
        }


@requires(Permission.READ_CASES)
def case_page(request: HttpRequest, reference: str) -> HttpResponse:
    user, today, days = actor_of(request), clock.today(), Days()
    case = load_case(get_object_or_404(Case, reference=reference))
    if not appeals.may_read(user, case, today):
        raise Http404
    moves, last = _moves(case, days, today), next(reversed(case.decided), None)
    events = case.case_file.events.select_related("recorded_by")
    context = {
        "case": case,
        "summary": summary_of(case, days, today),
        "today": today,
        "moves": moves,
        "actions": list(_actions(case, moves, user)),
        "item": appeals.open_items().get(case.pk),
        "events": events if user.may(Permission.READ) else events.filter(is_note=False),
    }
    if last and WORKFLOWS[case.kind].take_back and last.can_be_taken_back(today):
        may = user.may(Permission.DECIDE if last.role == Role.DIRECTOR else Permission.KEEP_MINUTES)
        context["to_take_back"] = last if may else None
    if isinstance(case, Adjustment):
        context |= {
            "standing": next(adjustments.in_force(today, pk=case.pk), None),
            "areas": case.areas.filter(voided_at=None),
            "related": [*case.appeals.all(), *filter(None, [case.former])],
        }
    elif isinstance(case, Appeal):
        context["related"] = [case.request]
    elif isinstance(case, Challenge):
        context["refunds"] = list(_refunds(case, today))
    return render(request, "cases/case.html", context)
