"""Tables of money, where one bad line refuses the whole file."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import IO, Any

from stormwater.core.errors import Refusal
from stormwater.core.tables.cells import BadCell
from stormwater.core.tables.reading import read_table
from stormwater.core.text import listed, one_line, quoted

LONGEST_CELL = 200


def read_lines(
    file: IO[bytes],
    name: str,
    readers: Mapping[str, Callable[[str], Any]],
    *,
    needed: Collection[str],
    filled: Collection[str],
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's number and values. `needed` columns must be there, and `filled` ones never blank."""
    table = read_table(file, name, readers)
    columns = {header: table.column(header) for header in readers}
    if absent := [header for header in needed if columns[header] is None]:
        raise Refusal(f"{name} has no column {listed(map(quoted, absent), 'or')}. It needs {listed(needed)}.")
    row = None
    for row in table.rows():
        values = {}
        for header, column in columns.items():
            cell = "" if column is None else one_line(row.cell(column))
            try:
                if row.problem:
                    raise BadCell(row.problem.rstrip("."))
                if len(cell) > LONGEST_CELL or (header in filled and not cell):
                    raise BadCell("it is too long" if cell else "it is blank")
                values[header] = readers[header](cell) if cell else None
            except BadCell as bad:
                where = f"Line {row.number} of {name}{'' if row.problem else f', {header}'}"
                raise Refusal(f"{where}: {bad}. Nothing was posted.") from None
        yield row.number, values
    if row is None:
        raise Refusal(f"{name} has a header but no lines.")
