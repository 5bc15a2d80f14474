from django.apps import AppConfig
from django.db.models.signals import post_migrate

from billing.ledger.triggers import install_triggers


class BillingConfig(AppConfig):
    name = "billing"

    def ready(self) -> None:
        post_migrate.connect(install_triggers, sender=self)
