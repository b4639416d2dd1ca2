"""What a `kind` provides. Its fields are the keys of a modality in the config."""

from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, ClassVar, Literal

from neurofuse.atlas import Atlas, AtlasChoice
from neurofuse.data import Array, Block, Extraction
from neurofuse.settings import NonNegative, OneOrMore, Settings

Files = Mapping[str, Path]
"""Files by role. `path` is the scan or table itself."""
DumpedStep = dict[str, Any]
"""A Step's name, mapped to its settings."""


class Kind(Settings):
    fold_keys: ClassVar[frozenset[str]] = frozenset({"scaling", "unit_norm"})
    """The fields that only `steps` uses, so that changing one extracts nothing again."""

    kind: str
    """What the files hold."""
    path: str
    """The file, or a pattern for each participant's, such as `pet/{subject}.nii.gz`."""
    scaling: Literal["zscore", "minmax"] = "zscore"
    """Each training fold divides a centred feature by its SD (`zscore`) or its range (`minmax`)."""
    unit_norm: bool = False
    """Then divide each feature by its length over the training rows. A task's modalities must agree
    on this."""
    within_days: NonNegative | None = None
    """How far a dated scan or row may be from its visit."""

    def steps(self, corrections: Sequence[DumpedStep] = ()) -> list[DumpedStep]:
        """The Steps to fit in each training fold, in order, given the cohort's own."""
        if self.nuisance():
            named = (pair for step in corrections or [{"adjustment": {}}] for pair in step.items())
            corrections = [{name: settings | {"bounded": 1}} for name, settings in named]
        scaling = {"scaling": {"scaling": self.scaling, "unit_norm": self.unit_norm}}
        return [*corrections, scaling]

    def participant_columns(self) -> dict[str, str]:
        """Numeric columns of the participants table that the kind needs, by role."""
        return {}

    def nuisance(self) -> str | None:
        """The quality figure or column role whose effect each training fold removes."""
        return None

    def shared_files(self) -> dict[str, str]:
        """Files that serve all participants, by role, as the config spells them."""
        return {}

    def companions(self, path: Path) -> dict[str, Path]:
        """Files beside `path` that are read with it, by role. Those that exist join `Files`."""
        return {}

    def all_companions(self, files: Files) -> dict[str, Path]:
        return self.companions(files["path"]) if "path" in files else {}


class ScanKind(Kind):
    """A kind with one file per participant.

    `extract` and `derive` raise UnusableScan for a lasting fault in a participant's files, and
    let a passing one (a full disk, a vanished file) propagate. Their results are cached apart.
    """

    seconds_per_scan: ClassVar[float] = 0.003
    """A rough cost apart from reading, which decides how many jobs share the scans."""
    derive_keys: ClassVar[frozenset[str]] = frozenset()
    """The fields and file roles that `extract` ignores, so that changing one opens no image."""

    finding_keys: ClassVar[frozenset[str]] = frozenset({"entities", "several", "within_days"})
    """With `patterns`, the fields that only find files, so that a scan is never extracted twice."""
    uses_atlas: ClassVar[bool] = True
    """Whether its values are the atlas's regions. If not, each Extraction names its `features`."""

    atlas: AtlasChoice | None = None
    """An atlas of its own. By default, the cohort's."""
    entities: dict[str, OneOrMore[str | None]] = {}  # noqa: RUF012
    """What BIDS names must hold: `{ses: baseline, run: 1, acq: [fast, null]}`. `null` means absent,
    and values may hold `*` or `{column}`."""
    several: Literal["first", "last", "mean"] | None = None
    """Of several files for one person, take the `first` or `last` in natural order, or the `mean`
    of their features. By default they stop the run."""

    def wanted_entities(self, found: Mapping[str, str]) -> Mapping[str, Sequence[str | None]]:
        """What a file with these entities must have to count."""
        return self.entities

    def patterns(self) -> dict[str, str]:
        """Each participant's required files, by role, with `{subject}` for the id."""
        return {"path": self.path}

    def check(self, shared: Files, atlas: Atlas) -> None:
        """Raise UserError for settings or shared files that would fail every scan."""

    def check_found(self, roles: Collection[str]) -> None:
        """The same, given the roles of all the files that were found."""

    @abstractmethod
    def extract(self, files: Files, atlas: Atlas) -> Extraction:
        """Read the scan and reduce it to regions."""

    def derive(self, measured: Extraction, files: Files, atlas: Atlas) -> Extraction:
        """Turn what `extract` gave into features, without opening the scan."""
        return measured


@dataclass(frozen=True)
class Rows:
    """The people in a file that holds the whole cohort."""

    ids: Sequence[str]
    block: Block | None = None
    quality: Mapping[str, Array] = field(default_factory=dict)
    failures: Mapping[str, str] = field(default_factory=dict)
    """By id, why a row is unusable."""
    legend: Sequence[Mapping[str, str]] = ()
    """A record per feature. It takes the place of the values in a table too wide to read."""
    notes: Sequence[str] = ()
    others: Sequence[str] = ()
    """Ids in the file that nobody wanted, if their rows were not read."""
    visits: Sequence[str] = ()
    dates: Sequence[date | None] = ()


class CohortKind(Kind):
    """A kind with one file for all participants."""

    def shared_files(self) -> dict[str, str]:
        return {"path": self.path}

    def id_column(self) -> str | None:
        return None

    @abstractmethod
    def read(self, files: Files, wanted: Sequence[str]) -> Rows:
        """`wanted` lists the participants' ids. Raises UserError with all the file's problems."""

    def preview(self, files: Files, wanted: Sequence[str]) -> Rows:
        """As much of `read` as is quick enough for planning. It may leave out the block."""
        return self.read(files, wanted)
