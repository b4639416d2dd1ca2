"""What every plug-in shares: a strict settings model, and lookup by name."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from neurofuse.errors import UserError, suggestion

T = TypeVar("T")


def _as_sequence(value: object) -> object:
    return value if isinstance(value, list | tuple) else (value,)


# A list in the config, where one bare value is a list of one.
OneOrMore = Annotated[tuple[T, ...], BeforeValidator(_as_sequence), Field(min_length=1)]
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


class Registry(Mapping[str, type[T]]):
    """Plug-in classes by config name, each given as `module:Class` and imported when first used."""

    def __init__(self, noun: str, package: str, **locations: str) -> None:
        self.noun, self._package, self._locations = noun, package, locations

    def __getitem__(self, name: str) -> type[T]:
        module, _, attribute = self._locations[name].partition(":")
        return getattr(import_module(f"{self._package}.{module}"), attribute)

    def __iter__(self) -> Iterator[str]:
        return iter(self._locations)

    def __len__(self) -> int:
        return len(self._locations)

    def named(self, name: str) -> type[T]:
        """Look up a name that a user typed."""
        if name not in self._locations:
            raise UserError(f"unknown {self.noun} '{name}'. {suggestion(name, list(self))}")
        return self[name]
