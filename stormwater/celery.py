"""The Celery application and what its scheduler sends."""

import os
from typing import Any

from celery import Celery
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "stormwater.settings")

app = Celery("stormwater", include=["stormwater.daily"])
app.config_from_object("django.conf:settings", namespace="CELERY")


@app.on_after_configure.connect
def schedule(sender: Celery, **kwargs: Any) -> None:
    # Both are harmless to repeat and catch up by themselves, so a late message may as well expire.
    sender.conf.beat_schedule = {
        task: {"task": task, "schedule": seconds, "options": {"expires": seconds}}
        for task, seconds in [
            ("stormwater.sweep_jobs", settings.JOB_SWEEP_SECONDS),
            ("stormwater.run_daily_jobs", settings.DAILY_JOBS_SECONDS),
        ]
    }
