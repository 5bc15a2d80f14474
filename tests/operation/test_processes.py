"""Real commands, workers and brokers, some of them killed."""

import signal
import time

import pytest

from tests.installation import Installation, wait_for
from tests.village import rate

pytestmark = pytest.mark.slow

PARCELS = 1_500


@pytest.fixture(scope="session")
def loaded(tmp_path_factory, migrated):
    """Three chunks of parcels, each owing $3.51 a quarter."""
    with Installation(tmp_path_factory.mktemp("shops"), copy_of=migrated) as installation:
        rows = (f'{n},nonresidential,"{n} Elm St, Town, WI 53130",3952' for n in range(PARCELS))
        roll = installation.write("roll.csv", "\n".join(["parcel,class,mailing_address,impervious_sqft", *rows]))
        installation.run("load_ordinance", installation.write("ours.toml", f'extends = "hales-corners"\n{rate()}'))
        installation.run("import_parcels", roll, "--effective", "2026-01-01")
        yield installation


@pytest.fixture
def shops(tmp_path, loaded):
    with Installation(tmp_path, copy_of=loaded) as started:
        yield started


def kill_part_way(installation, process):
    """Let it run in short bursts, so that however busy the machine is it is caught between its first and last bill."""
    while True:
        assert process.poll() is None, process.log.read_text()
        process.send_signal(signal.SIGCONT)
        time.sleep(0.05)
        process.send_signal(signal.SIGSTOP)
        if installation.count_unless_locked("billing_bill"):
            break
    process.kill()
    process.wait()
    assert 0 < installation.count("billing_bill") < PARCELS


def assert_billed_once(installation):
    assert installation.rows("SELECT count(*), count(DISTINCT account_id), sum(cents) FROM billing_entry") == [
        (PARCELS, PARCELS, 351 * PARCELS)
    ]
    assert installation.count("billing_bill") == PARCELS
    installation.run("verify_books")


def test_a_posting_killed_part_way_and_run_again_gives_each_parcel_one_bill(shops):
    kill_part_way(shops, shops.start("bill", "2026-Q1", "--post"))
    first = shops.rows("SELECT id, number FROM billing_bill ORDER BY id")

    shops.run("bill", "2026-Q1", "--post")

    assert shops.rows("SELECT id, number FROM billing_bill ORDER BY id")[: len(first)] == first
    assert_billed_once(shops)


def test_two_commands_on_one_run_give_each_parcel_one_bill(shops):
    both = [shops.start("bill", "2026-Q1", "--post") for _ in range(2)]

    assert [process.wait(120) for process in both] == [0, 0], both[0].log.read_text() + both[1].log.read_text()
    assert_billed_once(shops)


APPROVE_AND_SEND_THRICE = """
from billing.models import Run
from billing.runs.services import approve_run
from stormwater.core import clock, jobs
from stormwater.core.models import User
job = approve_run(run=Run.objects.get(), preview_number=1, bill_date=clock.today(), actor=User.command_line())
for _ in range(3):
    jobs.send(job)
"""


def test_a_killed_workers_run_is_finished_by_two_others_without_anyone_asking(shops):
    shops.run("bill", "2026-Q1")
    shops.run("shell", "--command", APPROVE_AND_SEND_THRICE)
    kill_part_way(shops, shops.start("worker"))

    for role in ("worker", "worker", "scheduler"):
        shops.start(role)

    wait_for(lambda: shops.rows("SELECT status FROM billing_run WHERE period = '2026-Q1'") == [("posted",)], pause=0.3)
    assert_billed_once(shops)


def test_a_change_of_channel_during_a_run_never_charges_a_day_twice(shops):
    shops.run("bill", "2026-Q1", "--post")
    moved = shops.write("moved.csv", "\n".join(["parcel,channel", *(f"{n},tax_roll" for n in range(PARCELS))]))
    quarterly = shops.start("bill", "2026-Q2", "--post")
    shops.run("import_parcels", moved, "--effective", "2026-01-01")
    shops.run("bill", "2026", "--post")

    assert quarterly.wait(120) == 0, quarterly.log.read_text()
    shops.run("verify_books")
    # Whichever run won the second quarter, the rest is $14.04 x 275/365 or x 184/365.
    totals = {cents for (cents,) in shops.rows("SELECT sum(cents) FROM billing_bill GROUP BY account_id")}
    assert totals <= {351 + 1058, 351 + 351 + 708}


TWENTY_CLERKS = """
import time
from concurrent.futures import ThreadPoolExecutor
from billing.models import Run
from billing.payments.services import Share, Tender, open_deposit, take_payments
from parcels.models import Parcel
from stormwater.core import clock
from stormwater.core.models import User

def pay(n):
    actor, today = User.command_line(), clock.today()
    deposit = open_deposit(name="Counter", day=today, actor=actor)
    shares = [Share(Parcel.objects.get(number=str(number)), 100) for number in (1499 - n, 70 * n)]
    time.sleep(n * 0.03)
    take_payments(deposit=deposit, tenders=[Tender(shares, today)], day=today, actor=actor)

print("ready", flush=True)
while not Run.objects.filter(status__in=["posting", "posted"]).exists():
    time.sleep(0.01)
with ThreadPoolExecutor(20) as clerks:
    list(clerks.map(pay, range(20)))
"""


def test_twenty_counter_payments_during_a_run_give_twenty_receipts_and_no_error(shops):
    clerks = shops.start("shell", "--command", TWENTY_CLERKS)
    wait_for(lambda: "ready" in clerks.log.read_text())

    shops.run("bill", "2026-Q1", "--post")

    assert clerks.wait(120) == 0, clerks.log.read_text()
    assert shops.rows("SELECT number FROM billing_payment ORDER BY number") == [(n,) for n in range(1, 21)]
    assert shops.rows("SELECT sum(cents) FROM billing_allocation") == [(4000,)]
    shops.run("verify_books")


def test_penalties_and_one_payment_file_twice_at_once_post_each_thing_once(shops):
    shops.run("bill", "2026-Q1", "--post", "--date", "2026-03-31")
    shops.run("mail", "2026-Q1", "--date", "2026-03-31")
    paid = shops.write(
        "paid.csv", "\n".join(["parcel,amount,received", *(f"{n},3.51,2026-04-20" for n in range(0, PARCELS, 3))])
    )

    started = [
        shops.start(*command)
        for command in [("assess_penalties", "--date", "2026-04-28"), ("import_payments", paid)] * 2
    ]

    assert [process.wait(120) for process in started] == [0] * 4, [process.log.read_text() for process in started]
    assert [row["balance"] for row in shops.report("balances")] == ["3.56"] * 1000
    shops.run("verify_books")
