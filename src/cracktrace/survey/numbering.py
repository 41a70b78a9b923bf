"""Short, lasting numbers for defects, such as P2-014."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import count

from cracktrace.results.database import Database
from cracktrace.results.documents import CODES, NUMBERS
from cracktrace.results.writer import Writer

_LONGEST_CODE = 6


class Numbering:
    """Gives the stored numbers, and the next free ones to defects that have none yet."""

    def __init__(self, database: Database) -> None:
        self.numbers, self.codes = NUMBERS.read(database), CODES.read(database)
        self._stored, self._last = set(self.numbers), Counter[str]()
        for code, _, serial in (number.rpartition("-") for number in self.numbers.values()):
            self._last[code] = max(self._last[code], int(serial))

    def number(self, key: str, element: str, element_id: int | None) -> str:
        if key not in self.numbers:
            if (code := self.codes.get(str(element_id or element))) is None:
                code = self.codes[str(element_id or element)] = make_code(
                    element, self.codes.values()
                )
            self._last[code] += 1
            self.numbers[key] = f"{code}-{self._last[code]:03d}"
        return self.numbers[key]

    def store(self, writer: Writer) -> None:
        NUMBERS.write(writer, {k: one for k, one in self.numbers.items() if k not in self._stored})
        CODES.write(writer, self.codes)


def make_code(name: str, taken: Iterable[str]) -> str:
    """Return a name's initials and digits: P2 for Pier 2, and NA for north abutment.

    >>> make_code("Parapet 2", ["P2"])
    'PA2'
    """
    words, used = re.findall(r"[^\W\d_]+|\d+", name.upper()) or ["E"], set(taken)
    # A spreadsheet would take 3-001 for a date.
    words = ["E", *words] if words[0].isdigit() else words
    codes = [
        "".join(word if word.isdigit() else word[:letters] for word in words)[:_LONGEST_CODE]
        for letters in (1, 2, 3)
    ]
    spare = (f"{codes[0]}.{number}" for number in count(2))
    return next((code for code in codes if code not in used), None) or next(
        c for c in spare if c not in used
    )
