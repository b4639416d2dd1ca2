"""What every plug-in shares: a strict settings model, and lookup by name."""

from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from itertools import product
from math import prod
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    model_validator,
)
from pydantic_core import PydanticCustomError

from neurofuse.errors import UserError, listing, suggestion

T = TypeVar("T")


def _as_sequence(value: object) -> object:
    return value if isinstance(value, list | tuple) else (value,)


# A list in the config, where one bare value is a list of one.
AnyNumber = Annotated[tuple[T, ...], BeforeValidator(_as_sequence)]
OneOrMore = Annotated[AnyNumber[T], Field(min_length=1)]
# The values of one parameter to search over. Their order in the config has no effect.
Axis = Annotated[OneOrMore[T], AfterValidator(lambda values: tuple(sorted(set(values))))]
# One value for all modalities, or a mapping with one for each. The tags stay out of messages.
PerModality = Annotated[
    Annotated[T, Tag("")] | Annotated[dict[str, T], Tag(" ")],
    Discriminator(lambda value: " " if isinstance(value, dict) else ""),
]
Point = dict[str, Any]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]


class Settings(BaseModel):
    """A section of the config. It cannot change, and it refuses keys that it does not know."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                hint = suggestion(str(key), list(cls.model_fields))
                raise PydanticCustomError(
                    "unknown_key", "unknown key. {hint}", {"key": key, "hint": hint}
                )
        return given


class Grid(Settings):
    """Settings whose `Axis` fields are searched over. A dict field holds a value per modality."""

    @property
    def axes(self) -> dict[str, tuple[Any, ...]]:
        flat: dict[str, Any] = {}
        for name, value in self:
            per_modality = value if isinstance(value, dict) else {}
            flat |= {f"{name}_{m}": v for m, v in per_modality.items()} or {name: value}
        return {name: value for name, value in flat.items() if isinstance(value, tuple)}

    @property
    def size(self) -> int:
        return prod(map(len, self.axes.values()))

    def points(self) -> list[Point]:
        """Every combination of the axes, the last varying fastest."""
        axes = self.axes
        return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]

    def for_modalities(self, modalities: Sequence[str]) -> Self:
        """These settings, with each per-modality field cut down to the modalities in use."""
        cut = {}
        for name, value in self:
            if isinstance(value, dict):
                if absent := [modality for modality in modalities if modality not in value]:
                    raise UserError(f"{name} has no value for {listing(absent)}. Add one for each.")
                cut[name] = {modality: value[modality] for modality in modalities}
        return self.model_copy(update=cut)


S = TypeVar("S", bound=Settings)


class Registry(Mapping[str, type[S]]):
    """Plug-in classes by config name, each given as `module:Class` and imported when first used."""

    def __init__(self, noun: str, package: str, **locations: str) -> None:
        self.noun, self._package, self._locations = noun, package, locations

    def __getitem__(self, name: str) -> type[S]:
        module, _, attribute = self._locations[name].partition(":")
        return getattr(import_module(f"{self._package}.{module}"), attribute)

    def __iter__(self) -> Iterator[str]:
        return iter(self._locations)

    def __len__(self) -> int:
        return len(self._locations)

    def named(self, name: str) -> type[S]:
        """Look up a name that a user typed."""
        if name not in self._locations:
            raise UserError(f"unknown {self.noun} '{name}'. {suggestion(name, list(self))}")
        return self[name]

    def dump(self, plugin: S) -> dict[str, Any]:
        """A plug-in as JSON: its name, mapped to its settings."""
        location = f"{type(plugin).__module__}:{type(plugin).__name__}"
        names = {f"{self._package}.{where}": name for name, where in self._locations.items()}
        return {names[location]: plugin.model_dump(mode="json")}

    def load(self, dumped: Mapping[str, Any]) -> S:
        ((name, settings),) = dumped.items()
        return self.named(name).model_validate(settings)
