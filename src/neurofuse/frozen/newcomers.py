"""What a frozen model is given to score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from neurofuse.cohort.variables import Variables
from neurofuse.data import Block


@dataclass(frozen=True)
class Measured:
    """One modality of some new people."""

    ids: Sequence[str]
    block: Block
    """A row per id, with features in any order."""
    reasons: Mapping[str, str] = field(default_factory=dict)
    """Why the others have no row."""
    flags: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Newcomers:
    sites: Mapping[str, str]
    """By id, for everyone. It may be empty text."""
    modalities: Mapping[str, Measured]
    confounds: Variables
