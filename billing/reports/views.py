from dataclasses import replace
from decimal import Decimal
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render

from billing.bills.rules import Period
from billing.reports.catalog import REPORTS, STANDINGS, Report
from billing.reports.verification import verify_books
from billing.runs.queries import live_runs
from stormwater.core import clock
from stormwater.core.access import requires
from stormwater.core.errors import Refusal
from stormwater.core.forms import DateField, TextField
from stormwater.core.lists import Listing, list_page
from stormwater.core.roles import Permission
from stormwater.core.text import squash


@requires(Permission.READ)
def report_list(request: HttpRequest) -> HttpResponse:
    return render(request, "billing/reports.html", {"reports": REPORTS.values()})


def _form(request: HttpRequest, report: Report) -> forms.Form:
    today = clock.today()
    quarters = live_runs().filter(period__contains="Q").order_by("-period").values_list("period", flat=True)
    period = today.year if report.name in ("tax-roll", "arrears") else quarters.first() or Period.quarter_of(today)
    form = forms.Form({"date": today.isoformat(), "period": str(period), **request.GET.dict()})
    form.fields[report.takes] = (
        DateField(label="On")
        if report.takes == "date"
        else TextField(label="Period", max_length=20, help_text="Such as 2026-Q1 or 2027.")
    )
    form.fields["q"] = TextField(label="Containing", required=False)
    if report.name == "erus":
        form.fields["status"] = forms.ChoiceField(label="Status", required=False, choices={"": "Any", **STANDINGS})
    return form


def _filtered(listing: Listing, values: dict[str, Any]) -> Listing:
    rows = [row for row in listing.rows if values.get("status") in (None, "", row.get("status"))]
    if words := [squash(word) for word in values["q"].split()]:
        texts = (" ".join(squash(column.shown(column.of(row))) for column in listing.columns) for row in rows)
        rows = [row for row, text in zip(rows, texts, strict=True) if all(word in text for word in words)]
    return replace(listing, rows=rows)


@requires(Permission.READ)
def report(request: HttpRequest, name: str) -> HttpResponseBase:
    if name not in REPORTS:
        raise Http404
    asked = REPORTS[name]
    form = _form(request, asked)
    if form.is_valid():
        when = form.cleaned_data[asked.takes]
        try:
            listing = _filtered(asked.build(Period.parse(when) if asked.takes == "period" else when), form.cleaned_data)
        except Refusal as refusal:
            form.add_error(asked.takes, str(refusal))
        else:
            sums = [
                (
                    column.label,
                    column.shown(
                        sum((column.of(row) or 0 for row in listing.rows), 0 if column.kind == "money" else Decimal(0))
                    ),
                )
                for column in listing.columns
                if column.kind == "money" or column.key == "erus"
            ]
            return list_page(request, "billing/report.html", listing, report=asked, filters=form, sums=sums)
    return render(request, "billing/report.html", {"report": asked, "filters": form})


@requires(Permission.READ)
def books(request: HttpRequest) -> HttpResponse:
    return render(request, "billing/books.html", {"checks": verify_books()})
