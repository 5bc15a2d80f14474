"""Who may do what. One person may hold several roles."""

from enum import StrEnum

from django.db import models


class Role(models.TextChoices):
    CLERK = "clerk", "Clerk"
    TREASURER = "treasurer", "Treasurer"
    DIRECTOR = "director", "Public works director"
    REVIEWER = "reviewer", "Permit reviewer"
    AUDITOR = "auditor", "Auditor"
    ADMINISTRATOR = "administrator", "Administrator"


class Permission(StrEnum):
    READ = "read"
    ADD_NOTES = "add_notes"
    EDIT_PARCELS = "edit_parcels"
    DECIDE = "decide"
    IMPORT_ROLL = "import_roll"
    RUN_BILLING = "run_billing"
    KEEP_ACCOUNTS = "keep_accounts"
    EDIT_RATES = "edit_rates"
    EDIT_SETTINGS = "edit_settings"
    ADMINISTER = "administer"


HOLDERS: dict[Permission, list[Role]] = {
    Permission.READ: list(Role),
    Permission.ADD_NOTES: [Role.CLERK, Role.TREASURER, Role.DIRECTOR, Role.REVIEWER],
    Permission.EDIT_PARCELS: [Role.CLERK, Role.DIRECTOR],
    Permission.DECIDE: [Role.DIRECTOR],
    Permission.IMPORT_ROLL: [Role.CLERK],
    Permission.RUN_BILLING: [Role.CLERK, Role.TREASURER],
    Permission.KEEP_ACCOUNTS: [Role.CLERK, Role.TREASURER],
    Permission.EDIT_RATES: [Role.CLERK, Role.ADMINISTRATOR],
    Permission.EDIT_SETTINGS: [Role.CLERK, Role.ADMINISTRATOR],
    Permission.ADMINISTER: [Role.ADMINISTRATOR],
}

DUTIES = {
    Role.CLERK: "keeps parcels, rates and settings, imports rolls, runs billing and keeps accounts",
    Role.TREASURER: "runs billing and keeps accounts: payments, corrections and the tax roll",
    Role.DIRECTOR: "keeps parcels and determines impervious areas",
    Role.REVIEWER: "reads, and adds notes",
    Role.AUDITOR: "reads only",
    Role.ADMINISTRATOR: "manages users, the ordinance, rates and settings",
}
