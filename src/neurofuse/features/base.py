"""What a `kind` provides. Its fields are the keys of a modality in the config."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from neurofuse.data import Block, Extraction
from neurofuse.settings import Settings

if TYPE_CHECKING:
    from neurofuse.atlas import Atlas

Files = Mapping[str, Path]
"""Files by role. `path` is the scan or table itself."""


class Kind(Settings):
    kind: str
    path: str

    def shared_files(self) -> dict[str, str]:
        """Files that serve all participants, by role, as the config spells them."""
        return {}

    def companions(self, path: Path) -> dict[str, Path]:
        """Files beside `path` that are read with it, by role. Those that exist join `Files`."""
        return {}


class ScanKind(Kind):
    """A kind with one file per participant.

    `extract` and `derive` raise UnusableScan for a lasting fault in a participant's files, and
    let a passing one (a full disk, a vanished file) propagate. Their results are cached apart.
    """

    seconds_per_scan: ClassVar[float] = 0.01
    """A rough cost apart from reading, which decides how many jobs share the scans."""
    derive_keys: ClassVar[frozenset[str]] = frozenset()
    """The fields and file roles that `extract` ignores, so that changing one opens no image."""

    def patterns(self) -> dict[str, str]:
        """Each participant's required files, by role, with `{subject}` for the id."""
        return {"path": self.path}

    def check(self, shared: Files, atlas: "Atlas") -> None:
        """Raise UserError for settings or shared files that would fail every scan."""

    @abstractmethod
    def extract(self, files: Files, atlas: "Atlas") -> Extraction:
        """Read the scan and reduce it to regions."""

    def derive(self, measured: Extraction, files: Files, atlas: "Atlas") -> Extraction:
        """Turn what `extract` gave into features, without opening the scan."""
        return measured


class CohortKind(Kind):
    """A kind with one file for all participants."""

    def shared_files(self) -> dict[str, str]:
        return {"path": self.path}

    @abstractmethod
    def read(self, files: Files) -> tuple[Sequence[str], Block]:
        """The file's unique ids and their features. Raises UserError with all its problems."""
