"""An ASL sidecar's fields, checked as they are read."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from neurofuse.errors import UnusableScan, listing
from neurofuse.io.sidecar_names import is_stated


class Fields:
    def __init__(self, given: Mapping[str, Any], n_volumes: int) -> None:
        self._values = {name: value for name, value in given.items() if is_stated(value)}
        self.n_volumes = n_volumes

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def get(self, name: str) -> Any:
        return self._values.get(name)

    def required(self, name: str) -> Any:
        if name not in self:
            raise UnusableScan(
                f"the sidecar has no {name}. Add it there, or under the config's `sidecar` key."
            )
        return self._values[name]

    def invalid(self, name: str, expected: str) -> UnusableScan:
        value = self._values[name]
        shown = f"[{listing(value, 4)}]" if isinstance(value, list) else repr(value)
        return UnusableScan(
            f"{name} is {shown}, but must be {expected}. "
            "Correct it in the sidecar, or under the config's `sidecar` key."
        )

    def choice(self, name: str, choices: Collection[str]) -> str:
        """In any letter case."""
        by_lower_case = {choice.lower(): choice for choice in choices}
        if (value := str(self.required(name)).lower()) not in by_lower_case:
            raise self.invalid(name, f"one of {listing(choices)}")
        return by_lower_case[value]

    def is_true(self, name: str) -> bool:
        return name in self and self.choice(name, ("true", "false")) == "true"

    def numbers(self, name: str, volumes: Sequence[int] | None = None) -> list[float]:
        """With `volumes`, the values for those of a field that may have one per volume."""
        values = value if isinstance(value := self.required(name), list) else [value]
        if any(type(number) not in (int, float) for number in values):
            raise self.invalid(name, "numeric")
        if volumes is None:
            return values
        if len(set(values)) == 1:
            return values[:1] * len(volumes)
        if len(values) != self.n_volumes:
            raise self.invalid(name, f"one number, or one for each of {self.n_volumes} volumes")
        return [values[volume] for volume in volumes]

    def number(
        self, name: str, low: float, high: float, volumes: Sequence[int] | None = None
    ) -> float:
        """The first value, which must lie within limits that show a wrong unit."""
        if not low <= (value := self.numbers(name, volumes)[0]) <= high:
            raise self.invalid(name, f"from {low:g} to {high:g} in BIDS units (times in seconds)")
        return float(value)

    @property
    def is_ge(self) -> bool:
        return str(self.get("Manufacturer")).upper().startswith("GE")
