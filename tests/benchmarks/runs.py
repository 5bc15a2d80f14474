"""Preview plus post, beside a plain `bulk_create` of the same rows in the same run.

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
    from billing.runs.services import bill_period
    from stormwater.core import clock
    from stormwater.core.models import User

    def all_rows():
        return sum(model.objects.count() for model in apps.get_models())

    actor, today, before = User.command_line(), clock.today(), all_rows()
    started = time.perf_counter()
    bill_period(period=Period.quarter_of(today), day=today, post=True, actor=actor)
    seconds = time.perf_counter() - started
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    bills, unbilled = Bill.objects.count(), RunItem.objects.filter(is_posted=False).count()
    written = all_rows() - before

    models = [Account, RunItem, Bill, BillLine, Entry]
    rows = [(model, list(model.objects.values())) for model in models]
    with transaction.atomic(), connection.cursor() as cursor:
        drop_triggers(cursor)
        for model in reversed(models):
            cursor.execute(f"DELETE FROM {model._meta.db_table}")
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
    instances = [(model, [model(**row) for row in values]) for model, values in rows]
    started = time.perf_counter()
    with transaction.atomic():
        for model, objects in instances:
            model.objects.bulk_create(objects, batch_size=500)
    baseline = time.perf_counter() - started
    figures = {"seconds": seconds, "baseline": baseline, "megabytes": megabytes, "bills": bills}
    print(json.dumps({**figures, "rows": (written - unbilled) / bills, "database": connection.vendor}))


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
        command = [sys.executable, "-m", "tests.benchmarks.runs", "--measure"]
        found = json.loads(subprocess.run(command, env=village.env, check=True, stdout=subprocess.PIPE).stdout)
    ratio = found["seconds"] / found["baseline"]
    print(f"{options.parcels:,} parcels, {found['bills']:,} bills, on {found['database']}")
    print(f"preview plus post  {found['seconds']:.1f} s, {found['bills'] / found['seconds']:,.0f} bills a second")
    print(f"plain bulk_create  {found['baseline']:.1f} s")
    print(f"ratio              {ratio:.2f} (target: at most {MOST_RATIO})")
    print(f"peak memory        {found['megabytes']:.0f} MB (target: under {MOST_MEGABYTES})")
    print(f"rows a bill        {found['rows']:.2f} (target: at most {MOST_ROWS})")
    # The run's own few rows, spread over every bill, are lost in the rounding.
    return ratio > MOST_RATIO or found["megabytes"] >= MOST_MEGABYTES or round(found["rows"], 2) > MOST_ROWS


if __name__ == "__main__":
    sys.exit(main())
