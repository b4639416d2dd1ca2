"""How work is shared among jobs."""

import zlib
from math import gcd
from typing import NamedTuple

WHOLE = "1-of-1"


class Part(NamedTuple):
    number: int
    total: int

    def __str__(self) -> str:
        return f"{self.number}-of-{self.total}"

    @classmethod
    def parse(cls, text: str) -> "Part":
        return cls(*map(int, text.split("-of-")))

    def holds(self, id_: str) -> bool:
        """Scans go by a hash of the id, so that a new one disturbs a single part."""
        return zlib.crc32(id_.encode()) % self.total == self.number - 1

    def may_share_ids(self, other: "Part") -> bool:
        return (self.number - other.number) % gcd(self.total, other.total) == 0

    def may_share_folds(self, other: "Part") -> bool:
        """Whether their runs overlap, for some number of folds."""
        starts_in_time = (self.number - 1) * other.total < other.number * self.total
        return starts_in_time and (other.number - 1) * self.total < self.number * other.total

    def share(self, count: int) -> range:
        """Folds go in consecutive runs."""
        return range((self.number - 1) * count // self.total, self.number * count // self.total)
