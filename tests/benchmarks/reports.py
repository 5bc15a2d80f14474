"""Each report on the demo village, and on one with ten times the parcels."""

import argparse
import io
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import django

from tests.installation import Installation

MOST_RATIO = 12


def measure():
    django.setup()
    from django.core.management import call_command

    from billing.reports.catalog import REPORTS
    from parcels.models import Parcel
    from stormwater.core import clock

    def seconds(*arguments):
        started = time.perf_counter()
        call_command("report", *arguments, stdout=io.StringIO())
        return time.perf_counter() - started

    year, found = clock.today().year - 1, {}
    asked = {"date": [], "run": ["--period", f"{year}-Q4"]}
    for name, report in REPORTS.items():
        whose = ["--parcel", Parcel.objects.earliest("pk").number] if name == "statement" else []
        found[name] = min(seconds(name, *asked.get(report.takes, ["--period", year]), *whose) for _ in range(3))
    print(json.dumps(found))


def timed(parcels):
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder)) as village:
        village.run("migrate")
        village.run("load_demo", "--parcels", parcels)
        old = "".join(f"{row['parcel']},10\n" for row in village.report("erus"))
        village.run("import_old_amounts", village.write("old.csv", f"parcel,amount\n{old}"))
        command = [sys.executable, "-m", "tests.benchmarks.reports", "--measure"]
        return json.loads(subprocess.run(command, env=village.env, check=True, stdout=subprocess.PIPE).stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parcels", type=int, default=6000, help="The size of the larger village.")
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        return measure()
    small, large = timed(options.parcels // 10), timed(options.parcels)
    for name, seconds in large.items():
        print(f"{name}: {small[name]:.3f} s, then {seconds:.3f} s, ratio {seconds / small[name]:.1f}")
    worst = max(large[name] / small[name] for name in large)
    print(f"the highest ratio: {worst:.1f} (target: at most {MOST_RATIO})")
    return int(worst > MOST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
