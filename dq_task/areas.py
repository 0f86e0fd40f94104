"""The unit in which access to data is granted."""

import json
from collections.abc import Iterable
from typing import NamedTuple

WHOLE = "*"


class Area(NamedTuple):
    datasource: str
    database: str = WHOLE
    """As a check's `database` names it. WHOLE is all that the datasource can read."""

    def __str__(self) -> str:
        return self.datasource if self.database == WHOLE else f"{self.database} in {self.datasource}"

    def covers(self, other: Area) -> bool:
        return self.datasource == other.datasource and self.database in (WHOLE, other.database)


def spelled(areas: Iterable[Area]) -> str:
    """For the store: the same text for the same areas."""
    return json.dumps(sorted(set(areas)), ensure_ascii=False, separators=(",", ":"))


def areas_in(text: str) -> frozenset[Area]:
    return frozenset(Area(*pair) for pair in json.loads(text))
