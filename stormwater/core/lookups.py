"""`parcel__among=ids` is `parcel__in=ids` for whole numbers.

Django prepares each value of an `in` list by itself, which took an eighth of a run's time, and SQLite limits how
many a query may have.
"""

from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db.models import Lookup


class Among(Lookup):
    lookup_name = "among"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, parameters = self.process_lhs(compiler, connection)
        if not (numbers := ",".join(format(number, "d") for number in self.rhs)):
            raise EmptyResultSet
        return f"{column} IN ({numbers})", parameters
