"""Every address, as every role and as a stranger; and no page's queries grow with its rows."""

import re

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver, reverse

from adjustments.models import Adjustment, DrainageArea
from appeals.models import AgendaItem, Appeal, Meeting
from billing.models import (
    Correction,
    CountyFile,
    Deposit,
    Hold,
    Mailing,
    Payment,
    PaymentPart,
    PaymentPlan,
    RateSchedule,
    Refund,
    Settlement,
    SpecialAssessment,
    SpecialCharge,
)
from billing.reports.catalog import REPORTS
from parcels.models import Construction, Decision, Facility, ParcelFacts, RollImport
from stormwater.core.models import Attachment, Job, Letter, LetterBatch, Setting
from stormwater.core.roles import Role
from tests.desk.conftest import populate
from tests.factories import UserFactory

# Who may open what, written out from each office's duties. Any page not listed is for all staff to read.
ONLY = {
    r"user_|job_list|ordinance_load|setup_ordinance": {"administrator"},
    r"wording_edit": {"clerk", "administrator"},
    r"settings_group|setting_void|class_|setup_village|setup_rates|(rate|special_charge)_(add|correct|void)": {
        "clerk",
        "administrator",
    },
    r"roll_import_(upload|columns|classes|apply|discard|confirm|undo)": {"clerk"},
    r"run_(start|refresh|approve|cancel|mail)|mailing_(withdraw|print)": {"clerk", "treasurer"},
    (
        r"deposit_(open|key|close)|payments_import|balances_import|reminders|correct_|collect_|(hold|plan|assessment)_end"
    ): {"clerk", "treasurer"},
    r"tax_roll_(step|file|settle)|settlement_void": {"clerk", "treasurer"},
    r"parcel_area|adjustments_import|adjustment_(ask|complete|determine|review|void)": {"director"},
    r"adjustment_(request|amend|facility|area|recertify)|challenge_file|decision_|drainage|criteria_add": {
        "clerk",
        "director",
    },
    r"case_(readdress|withdraw)|(facility|construction)_": {"clerk", "director"},
    r"meeting_(add|move|cancel)|agenda_": {"clerk"},
    r"budget_add|payment_protest": {"clerk", "treasurer"},
    r"home$|deadline|case$|meeting": set(Role.values),
    r"parcel_(add|facts|owner|excuse|twin|void)": {"clerk", "director"},
    r"(parcel|case)_(note|attach)|attachment_remove": {"clerk", "treasurer", "director", "reviewer"},
}
STAFF = {"clerk", "treasurer", "director", "reviewer", "auditor", "administrator"}
# Anyone who is signed in may ask, and gets only what is theirs.
BY_RECORD = ("own_account", "attachment", "letter_pdf")
OWN_ACCOUNT = ("account_", "mfa_", "setup_first_user")


def patterns(resolver=None):
    for pattern in (resolver or get_resolver()).url_patterns:
        yield from patterns(pattern) if isinstance(pattern, URLResolver) else [pattern]


def addresses(village):
    """A working address for each pattern. A new pattern with arguments fails here until it is given some."""
    arguments = {
        "deadline_feed$": ["no-such-key"],
        "wording": ["determination"],
        "agenda_add": [Meeting.objects.earliest("pk").pk, "APL-2026-001"],
        "adjustment_request|challenge_file|(facility|construction)_add": [village.parcel("1").pk],
        "adjustment_(review|recertify|void)": [Adjustment.objects.filter(is_imported=True).latest("pk").reference],
        "case|adjustment": [Appeal.objects.earliest("pk").request.reference],
        "correct_payment": [Payment.objects.first().pk, "void"],
        "correct_part": [PaymentPart.objects.first().pk, "move"],
        "correct_account": [village.parcel("1").pk, "waiver"],
        "correct_bill": [village.bill("1", "2026-Q1").pk],
        "tax_roll_step": [2026, "notice"],
        "tax_roll": [2026],
        **{
            start: [model.objects.order_by("pk")[0].pk]
            for start, model in {
                "meeting": Meeting,
                "agenda": AgendaItem,
                "decision": Decision,
                "drainage": DrainageArea,
                "facility": Facility,
                "construction": Construction,
                "correct_refund": Refund,
                "deposit": Deposit,
                "payment": Payment,
                "correction": Correction,
                "hold": Hold,
                "plan": PaymentPlan,
                "assessment": SpecialAssessment,
                "county": CountyFile,
                "settlement": Settlement,
                "letter_batch": LetterBatch,
                "letter": Letter,
            }.items()
        },
        "parcel_twin": [village.parcel("01").pk],
        "parcel_void": ["facts", ParcelFacts.objects.first().pk],
        "attachment": [Attachment.objects.first().pk],
        "parcel|account|collect": [village.parcel("1").pk],
        "roll_import": [RollImport.objects.last().pk],
        "rate": [RateSchedule.objects.first().pk],
        "special_charge": [SpecialCharge.objects.last().pk],
        "run": [village.run("2026-Q1").pk],
        "mailing": [Mailing.objects.first().pk],
        "bill": [village.bill("1", "2026-Q1").pk],
        "report": ["erus"],
        "user": [village.clerk.pk],
        "job": [Job.objects.first().pk],
        "setting_void": [Setting.objects.last().pk],
        "settings_group": ["letterhead"],
        "class_edit": ["multifamily"],
    }
    found = {}
    for pattern in patterns():
        if not pattern.name.startswith(OWN_ACCOUNT):
            given = (
                next(v for start, v in arguments.items() if re.match(start, pattern.name))
                if pattern.pattern.converters
                else []
            )
            found[pattern.name] = reverse(pattern.name, args=given)
    return found


def test_each_role_reaches_its_own_pages_and_no_others(busy):
    found = addresses(busy)
    for role in [*Role.values, None]:
        client = busy.browser(UserFactory(roles=[role] if role else []))
        for name, address in found.items():
            allowed = next((roles for start, roles in ONLY.items() if re.match(start, name)), STAFF)
            is_member = role in ("commission", "board")
            # What all staff may read is opened only by the role that may do least.
            if name == "deadline_feed" or (role in STAFF and allowed >= STAFF and role != "auditor"):
                continue
            if name in BY_RECORD and role not in STAFF:
                assert client.get(address).status_code == (200 if name == "own_account" else 404), (role, name)
            elif is_member and name in ("case", "meeting", "meeting_packet"):
                assert client.get(address).status_code == (200 if role == "commission" else 404), (role, name)
            elif role in allowed:
                assert client.get(address).status_code in (200, 302, 405), (role, name)
            else:
                assert (client.get(address).status_code, client.post(address).status_code) == (403, 403), (role, name)


def test_a_stranger_is_sent_to_sign_in_from_every_page(busy):
    found = addresses(busy)
    assert Client().get(found.pop("deadline_feed")).status_code == 404
    for address in found.values():
        assert Client().get(address).url.startswith("/accounts/login/"), address
    for address in ("/accounts/2fa/", "/accounts/2fa/totp/activate/", "/accounts/password/change/"):
        assert Client().get(address).url.startswith("/accounts/login/"), address


def test_a_view_that_names_no_permission_is_refused(busy, monkeypatch):
    monkeypatch.delattr(get_resolver().resolve("/rates/").func, "permission")

    assert busy.browser().get("/rates/").status_code == 403


def test_nonsense_in_an_address_or_a_form_is_never_an_error_page(busy):
    client = busy.browser(UserFactory(roles=Role.values))
    nonsense = dict.fromkeys(
        ["q", "sort", "page", "export", "kind", "on", "date", "period", "show", "preview"], "\x00'<é9"
    )
    for name, address in addresses(busy).items():
        if not address.endswith(("/pdf/", "/packet/")):
            assert client.get(address, nonsense).status_code < 500, name
            assert client.post(address, nonsense).status_code < 500, name
    assert client.get(f"/parcels/{10**30}/").status_code == 404


def test_no_pages_query_count_grows_with_its_rows(busy):
    client = busy.browser(UserFactory(roles=Role.values))

    def counts():
        pages = {
            name: address for name, address in addresses(busy).items() if not address.endswith(("/pdf/", "/packet/"))
        }
        pages |= {
            name: f"/reports/{name}/?period=2026{'' if name in ('tax-roll', 'arrears') else '-Q1'}" for name in REPORTS
        }
        pages |= {"site": busy.parcel("M").get_absolute_url(), "search": "/parcels/?q=elm&sort=owner"}
        # It has one row for each check, and checks each county file in turn.
        del pages["books"]
        found = {}
        for name, address in pages.items():
            with CaptureQueriesContext(connection) as queries:
                client.get(address)
            found[name] = len(queries)
        return found

    few = counts()
    populate(busy, 2, 4)
    UserFactory.create_batch(4, roles=["clerk"])

    assert {name: (few[name], count) for name, count in counts().items() if count > few[name]} == {}
