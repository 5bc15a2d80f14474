from decimal import Decimal

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from adjustments.models import Multiplier
from adjustments.services import record_multiplier
from parcels.models import Parcel
from parcels.views import parcel_form
from stormwater.core import clock
from stormwater.core.access import requires
from stormwater.core.forms import TextField, YesOrNoField
from stormwater.core.models import User
from stormwater.core.roles import Permission


class ReviewForm(forms.Form):
    keep = YesOrNoField(label="From today, the adjustment", choices=[("yes", "Stays"), ("no", "Ends")])
    note = TextField(label="Reason", max_length=300)


@requires(Permission.DECIDE)
def review_multiplier(request: HttpRequest, pk: int) -> HttpResponse:
    parcel, today = get_object_or_404(Parcel, pk=pk), clock.today()
    grant = get_object_or_404(Multiplier.standing().filter(parcel=parcel, effective_date__lte=today).reverse()[:1])

    def decide(*, keep: bool, note: str, actor: User) -> None:
        record_multiplier(
            parcel=parcel,
            multiplier=grant.multiplier if keep else Decimal(1),
            effective_date=today,
            note=note,
            actor=actor,
        )

    return parcel_form(request, parcel, ReviewForm, decide, "The review was recorded.", "Review the adjustment")
