from decimal import Decimal

import pytest
from django.core.files.base import ContentFile

from billing.models import Mailing
from billing.runs.mailing import start_print_file
from parcels import services
from stormwater.core import casefiles
from stormwater.core.settings import change_settings
from tests.billing.test_charges import grant, levy
from tests.village import day


def populate(village, batch, size):
    """More of everything that a page can list. Parcel 1 is a shop, and `twin` waits for a review."""
    numbers = [f"{batch}-{n}" for n in range(size)]
    header = "parcel,class,owner,site_address,dwelling_units,impervious_sqft,site,channel"
    rows = [
        *(f"S{number},nonresidential,Owner {number},{number} Elm St,,8892,," for number in numbers),
        *(f"H{number},nonresidential,,{number} Oak St,,,," for number in numbers),
        *(f"U{number},multifamily,,,1,,M," for number in numbers),
        *(f"E{number},nonresidential,,,,3952,,export" for number in numbers),
        f"1,nonresidential,Ann,1 Main St,,{3952 * batch},,",
        "01,nonresidential,Ann,1 Main St,,3952,,",
        "M,multifamily,,,0,39520,,",
    ]
    village.load("\n".join([header, *rows]))
    shop = village.parcel("1")
    for n in range(size):
        on = day(f"2026-{batch:02}-{n + 1:02}")
        services.change_owner(
            parcel=shop, effective_date=on, owner=f"Buyer {batch}{n}", mailing_address="", actor=village.clerk
        )
        services.determine_area(
            parcel=village.parcel(f"S{numbers[n]}"),
            effective_date=on,
            impervious_sqft=Decimal(9000),
            note="Survey",
            actor=village.director,
        )
        casefiles.add_note(case_file=shop.case_file, text="A note", actor=village.clerk)
        casefiles.attach(
            case_file=shop.case_file, file=ContentFile(b"%PDF", "deed.pdf"), description="", actor=village.clerk
        )
        change_settings(values={"letterhead.phone": f"{batch}{n}"}, effective_date=on, actor=village.clerk)
        grant(village, "0.5", on.isoformat())
        levy(village, "1", "parcel", numbers=["1", *(f"S{number}" for number in numbers)])
    for period in ["2026-Q1", *(f"{2030 + 10 * batch + n}-Q1" for n in range(size))]:
        village.post(period, "2026-03-31")
    village.command("mail", "2026-Q1")
    village.post("2027")


@pytest.fixture
def busy(village):
    populate(village, 1, 1)
    start_print_file(mailing=Mailing.objects.get(), actor=village.clerk)
    village.work()
    village.preview("2026-Q2")
    return village
