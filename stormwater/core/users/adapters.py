"""How django-allauth fits this product."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from django.http import HttpRequest

from stormwater.core import clock
from stormwater.core.settings import Settings


def _village_name() -> str:
    return Settings("name").get("name", clock.today()) or "Stormwater utility"


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def format_email_subject(self, subject: str) -> str:
        return f"{_village_name()}: {subject}"

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        super().send_mail(template_prefix, email, {**context, "village_name": _village_name()})


class MfaAdapter(DefaultMFAAdapter):
    def get_totp_issuer(self) -> str:
        return f"{_village_name()} stormwater"
