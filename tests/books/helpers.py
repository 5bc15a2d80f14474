from decimal import Decimal

from billing.books.closing import close_month
from billing.models import Study
from billing.reports.spans import Span
from billing.study import services
from tests.village import day

# $2,000 in all. C to F: (400 + 200 + 100) / 2,000 = 0.35.
COSTS = {"administration": 400, "operation": 1160, "replacement": 140, "extension": 100, "debt_service": 200}


def close(village, month, today="2026-12-28"):
    return close_month(month=Span.parse(month), today=day(today), actor=village.treasurer)


def study(village, year=2027, **changes):
    money = {name: 100 * dollars for name, dollars in {**COSTS, "other_income": 100, "opening_balance": 500}.items()}
    values = {**money, "collection_percent": Decimal(95), "inflation_percent": Decimal(10), **changes}
    made = services.save_study(study=Study(), year=year, **values, actor=village.treasurer)
    village.work()
    return made


def scenario(village, study, dollars, **rules):
    made = services.add_scenario(
        study=study, name=f"At {dollars}", dollars_per_eru=Decimal(dollars), **rules, actor=village.treasurer
    )
    village.work()
    made.refresh_from_db()
    return made


def total(rows, column):
    return sum(Decimal(row[column] or 0) for row in rows)


def only(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]
