from django.db import models

from parcels.models import Parcel
from stormwater.core.models import Recorded


class Code(models.TextChoices):
    """The utility's own chart of accounts."""

    RECEIVABLE = "receivable", "Due from owners"
    DUE_FROM_TAX_ROLL = "due_from_tax_roll", "Due from tax roll"
    DUE_FROM_EXPORT = "due_from_export", "Due from the other billing system"
    USER_REVENUE = "user_revenue", "User charges"
    BASE_REVENUE = "base_revenue", "Base charges"
    SPECIAL_REVENUE = "special_revenue", "Special charges"


class Account(models.Model):
    """The debt stays with the parcel when it is sold."""

    parcel = models.OneToOneField(Parcel, models.PROTECT, related_name="account")


class Entry(Recorded):
    """The only record of what is owed. The database refuses to change or delete one; a mistake is reversed."""

    class Kind(models.TextChoices):
        CHARGE = "charge", "Charge"

    key = models.CharField(max_length=100, unique=True)
    account = models.ForeignKey(Account, models.PROTECT, related_name="entries")
    kind = models.CharField(max_length=20, choices=Kind)
    bill = models.ForeignKey("billing.Bill", models.PROTECT, null=True, related_name="entries")
    debit = models.CharField(max_length=30, choices=Code)
    credit = models.CharField(max_length=30, choices=Code)
    cents = models.BigIntegerField()
    effective_date = models.DateField()
    booked_date = models.DateField()
    reverses = models.OneToOneField("self", models.PROTECT, null=True, related_name="reversal")

    class Meta:
        constraints = [
            models.CheckConstraint(condition=models.Q(cents__gt=0), name="entry_cents_are_positive"),
            models.CheckConstraint(condition=~models.Q(debit=models.F("credit")), name="entry_has_two_sides"),
        ]
