from stormwater.core.settings import Spec, declare

declare(
    "terms",
    "Payment terms and notices on bills",
    Spec("billing.days_to_pay", "Days to pay, from mailing", "whole", needed=True, most=365),
    Spec(
        "penalties.monthly_percent",
        "Monthly penalty, percent",
        "number",
        "Leave blank if the ordinance sets none.",
        most=25,
    ),
    Spec(
        "tax_roll.special_charge_statute",
        "Statute under which unpaid charges may be levied",
        help="Bills then give notice of it. Leave blank if the ordinance does not claim that power.",
        most=50,
    ),
    Spec("tax_roll.lien_statute", "Statute under which unpaid charges are a lien", most=50),
    Spec("protest.days", "Days to challenge a charge, from payment under protest", "whole", most=365),
    Spec("protest.filed_with", "A challenge is filed with", most=50),
    Spec("protest.decided_by", "A challenge is decided by", most=50),
)
declare(
    "runs",
    "Billing runs",
    Spec(
        "billing.base_charge_on",
        "A base charge, if the rates have one, falls on",
        "choice",
        default="every_parcel",
        choices={"every_parcel": "Every parcel", "parcels_with_erus": "Only parcels with ERUs"},
    ),
    Spec(
        "billing.quarterly_preview_day",
        "Day of a quarter's last month to prepare its preview",
        "whole",
        default=20,
        most=30,
    ),
    Spec(
        "billing.annual_preview_day",
        "Month and day to prepare next year's preview",
        "month_day",
        "Such as 11-01.",
        default="11-01",
    ),
    Spec(
        "billing.class_change_points",
        "Flag a class whose change differs from the others by, percentage points",
        "number",
        default=2,
    ),
    Spec("billing.parcel_change_percent", "Flag a parcel whose charge changes by, percent", "number", default=25),
)
