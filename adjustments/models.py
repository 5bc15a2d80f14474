from django.db import models

from parcels.models import Ownership, Parcel
from stormwater.core.models import DatedRow


class Multiplier(DatedRow):
    """What a parcel's user charge is multiplied by. A row with 1 ends an adjustment."""

    parcel = models.ForeignKey(Parcel, models.PROTECT, related_name="multipliers")
    # Whose grant it was, so that a sale can send it for review.
    ownership = models.ForeignKey(Ownership, models.PROTECT, null=True, related_name="+")
    multiplier = models.DecimalField(max_digits=7, decimal_places=6)

    class Meta(DatedRow.Meta):
        constraints = [
            models.CheckConstraint(condition=models.Q(multiplier__range=(0, 1)), name="multiplier_is_from_0_to_1")
        ]
