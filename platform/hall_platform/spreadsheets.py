"""CSV that is safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


class _Echo:
    def write(self, line: str) -> str:
        return line


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell


def csv_lines(header: Iterable[str], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    writer = csv.writer(_Echo(), quoting=csv.QUOTE_NONNUMERIC)
    yield "\ufeff"  # without it, Excel does not read the file as UTF-8
    for row in chain([header], rows):
        yield writer.writerow(map(_inert, row))
