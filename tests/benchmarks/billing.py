"""A run, and a month of penalties, each beside a plain `bulk_create` of the same rows in the same run.

make bench                       # SQLite
DATABASE_URL=postgres://... make bench   # makes and drops a database of its own on that server
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import django

from tests.installation import Installation, drop_triggers

MOST_RATIO, MOST_MEGABYTES, MOST_ROWS = 4, 400, 5
# Every parcel is billed by paper in one run, which is the most work that a roll of this size can be.
ALL_ON_PAPER = """
extends = "hales-corners"
[classes.single_family]
basis = "dwelling_units"
[classes.multifamily]
basis = "impervious_area"
round_to = 0.5
minimum_per_dwelling = 0.5
"""


def measure():
    """Runs in a process of its own, so that its peak memory is the run's alone."""
    django.setup()
    from django.apps import apps
    from django.db import connection, transaction

    from billing.bills.rules import Period
    from billing.models import Account, Bill, BillLine, Entry, RunItem
    from billing.penalties.services import assess_penalties
    from billing.runs.mailing import record_mailing
    from billing.runs.services import bill_period
    from stormwater.core import clock
    from stormwater.core.models import User

    def all_rows():
        return sum(model.objects.count() for model in apps.get_models())

    actor, before = User.command_line(), all_rows()
    today = clock.today() - timedelta(days=40)
    started = time.perf_counter()
    run = bill_period(period=Period.quarter_of(today), day=today, post=True, actor=actor)
    seconds = time.perf_counter() - started
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    bills, unbilled = Bill.objects.count(), RunItem.objects.filter(is_posted=False).count()
    written = all_rows() - before

    record_mailing(run=run, mailed_date=today, today=today, actor=actor)
    started = time.perf_counter()
    penalties = assess_penalties(day=clock.today(), actor=actor)
    penalty_seconds = time.perf_counter() - started

    models = [Account, RunItem, Bill, BillLine, Entry]
    rows = [(model, list(model.objects.order_by("pk").values())) for model in models]
    with transaction.atomic(), connection.cursor() as cursor:
        drop_triggers(cursor)
        for model in reversed(models):
            cursor.execute(f"DELETE FROM {model._meta.db_table}")
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
    instances = [(model, [model(**row) for row in values]) for model, values in rows]
    charges, penalty_entries = instances[-1][1][:-penalties], instances[-1][1][-penalties:]

    def plainly(*groups):
        started = time.perf_counter()
        with transaction.atomic():
            for model, objects in groups:
                model.objects.bulk_create(objects, batch_size=500)
        return time.perf_counter() - started

    timings = {
        f"preview plus post, {bills:,} bills": (seconds, plainly(*instances[:-1], (Entry, charges))),
        f"penalties, {penalties:,} overdue bills": (penalty_seconds, plainly((Entry, penalty_entries))),
    }
    print(
        json.dumps(
            {
                "timings": timings,
                "megabytes": megabytes,
                "rows": (written - unbilled) / bills,
                "database": connection.vendor,
            }
        )
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parcels", type=int, default=20_000)
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        return measure()
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder)) as village:
        village.run("migrate")
        village.run("load_demo", "--parcels", options.parcels, "--no-history")
        village.run("load_ordinance", village.write("all-on-paper.toml", ALL_ON_PAPER))
        command = [sys.executable, "-m", "tests.benchmarks.billing", "--measure"]
        found = json.loads(subprocess.run(command, env=village.env, check=True, stdout=subprocess.PIPE).stdout)
    ratio = max(seconds / baseline for seconds, baseline in found["timings"].values())
    print(f"{options.parcels:,} parcels on {found['database']}")
    for work, (seconds, baseline) in found["timings"].items():
        print(
            f"{work}: {seconds:.1f} s, bulk_create {baseline:.1f} s, ratio {seconds / baseline:.2f} (target: "
            f"{MOST_RATIO})"
        )
    print(f"the run's peak memory: {found['megabytes']:.0f} MB (target: under {MOST_MEGABYTES})")
    print(f"rows a bill: {found['rows']:.2f} (target: at most {MOST_ROWS})")
    # The run's own few rows, spread over every bill, are lost in the rounding.
    return ratio > MOST_RATIO or found["megabytes"] >= MOST_MEGABYTES or round(found["rows"], 2) > MOST_ROWS


if __name__ == "__main__":
    sys.exit(main())
