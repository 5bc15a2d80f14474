"""Emails to staff. Each is its own job, so a refusing mail server stops nothing else."""

from django.conf import settings

from stormwater.core import jobs
from stormwater.core.models import User
from stormwater.core.roles import Role
from stormwater.core.text import one_line


def tell(role: Role, *, key: str, subject: str, body: str, path: str, actor: User) -> None:
    """Email everyone in a role, once for each `key`. The sweeper sends the jobs, so this needs no broker."""
    people = User.objects.filter(is_active=True, role_grants__role=role).exclude(email="")
    for person in people:
        jobs.create(
            "email",
            title=f"Email to {person}: {subject}",
            actor=actor,
            key=f"{key}:{person.pk}",
            to=person.email,
            subject=one_line(subject),
            body=f"{body}\n\n{settings.SITE_URL}{path}\n",
        )
