from django.db import models
from django.urls import reverse

from billing.rates.models import RateSchedule
from stormwater.core.models import Job, Recorded, Voidable

BODIES = {"commission": "Public Works Commission", "committee": "Committee of the Whole"}


class Study(Recorded):
    """A year's budget, in cents, and the review of rates that the ordinance orders each year."""

    year = models.PositiveIntegerField(unique=True)
    administration = models.BigIntegerField()
    operation = models.BigIntegerField()
    replacement = models.BigIntegerField()
    extension = models.BigIntegerField()
    debt_service = models.BigIntegerField()
    other_income = models.BigIntegerField()
    opening_balance = models.BigIntegerField()
    collection_percent = models.DecimalField(max_digits=5, decimal_places=2)
    inflation_percent = models.DecimalField(max_digits=5, decimal_places=2)

    def __str__(self) -> str:
        return f"{self.year} budget and rate study"

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.pk])


class Scenario(Voidable):
    """Rules to try. With no rate, it is the rules in force."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="scenarios")
    name = models.CharField(max_length=60)
    # Each for a year.
    dollars_per_eru = models.DecimalField(max_digits=10, decimal_places=4, null=True)
    base_dollars = models.DecimalField(max_digits=10, decimal_places=4, default=0)
    square_feet_per_eru = models.DecimalField(max_digits=11, decimal_places=4, null=True)
    # The tables of the classes that it changes, as `settings.encode` stores them.
    classes = models.TextField(default="")
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    # See `rules.summarize`.
    results = models.JSONField(null=True)
    worked_out_date = models.DateField(null=True)
    schedule = models.ForeignKey(RateSchedule, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("scenario", args=[self.pk])


class Recommendation(Recorded):
    """A body's latest counts."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="recommendations")
    body = models.CharField(max_length=10, choices=BODIES)
    meeting_date = models.DateField()
    scenario = models.ForeignKey(Scenario, models.PROTECT, null=True, related_name="recommendations")
    text = models.TextField()

    class Meta:
        ordering = ["meeting_date", "id"]
