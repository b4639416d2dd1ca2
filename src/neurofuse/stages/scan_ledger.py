"""A name for the content of each scan's file, which outlasts a touch or a copy.

Planning cannot afford to read every scan. So a file is named by the stamp that it had when first
seen, and the job that first reads it keeps a checksum. Planning reads a file only when its stamp
has changed and its size has not, to learn whether the old name still holds.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from neurofuse.errors import UserError
from neurofuse.io.artifacts import read_json, write_text
from neurofuse.io.fingerprints import (
    ABSENT,
    canonical_json,
    checksum,
    digest,
    size_of,
    stamps,
    still_has,
)
from neurofuse.stages.scan_cache import CACHE

CHECKSUMS = CACHE / "checksums"
_LEDGER = CACHE / "scans.json"
_WORTH_TELLING = 100


class Ledger:
    """For these paths, as the config spells them. It is kept in the working directory."""

    def __init__(
        self,
        base: Path,
        paths: Iterable[str],
        as_saved: bool = False,
        tell: Callable[[str], None] = print,
    ) -> None:
        """`as_saved` is for a cluster's nodes, which must see what the run's planner saw."""
        self._base, self._paths, self._as_saved, self._tell = base, paths, as_saved, tell

    def name_of(self, path: str) -> str:
        return self._entries.get(path, [ABSENT])[0]

    def checksum_files(self) -> set[Path]:
        return {_checksum_file(path, name) for path, (name, _) in self._entries.items()}

    def save(self) -> None:
        """Absent files keep their entries, since a disk that is not mounted will come back."""
        before = _read_ledger()
        if (now := before | self._entries) != before:
            write_text(_LEDGER, canonical_json(now))

    @cached_property
    def _entries(self) -> dict[str, list[str]]:
        """The name and the present stamp of each file that exists."""
        known, located = _read_ledger(), {path: self._base / path for path in self._paths}
        if self._as_saved:
            located = {path: file for path, file in located.items() if file.exists()}
            if known.keys() >= located.keys():
                return {path: known[path] for path in located}
        found, entries = stamps(set(located.values())), {}
        doubted = [
            p for p in located.keys() & known if found[located[p]] not in (known[p][1], ABSENT)
        ]
        if len(doubted) >= _WORTH_TELLING:
            self._tell(f"{len(doubted)} scan files have new times. Comparing their content.")
        for path, file in located.items():
            if (stamp := found[file]) != ABSENT:
                name, former = known.get(path, (stamp, stamp))
                is_same = stamp == former or _has_content(file, _checksum_file(path, name))
                # An older file may bring back the very stamp that names the newer content.
                entries[path] = [name if is_same else digest([name, stamp]), stamp]
        return entries


class Watch:
    """Holds a job to the files that the run was planned with."""

    def __init__(self, base: Path, shared: Iterable[str] = ()) -> None:
        """Every scan needs the `shared` files too."""
        self._base, self._shared = base, list(shared)

    @contextmanager
    def reading(self, stamped: Iterable[tuple[str, str]]) -> Iterator[None]:
        """For work that is cached under these paths and names, be its end a result or a fault.

        If a file goes or changes meanwhile, the job fails, so that nobody is excluded for it.
        """
        names = {path: name for path, name in stamped if name != ABSENT and path in self._planned}
        self._require_unchanged(names)
        try:
            for path, name in names.items():
                self._keep_checksum(path, _checksum_file(path, name))
            yield
        finally:
            self._require_unchanged(names)

    @cached_property
    def _planned(self) -> dict[str, list[str]]:
        return _read_ledger()

    def _require_unchanged(self, paths: Iterable[str]) -> None:
        changed = [p for p in paths if not still_has(self._base / p, self._planned[p][1])]
        if faulty := changed + [p for p in self._shared if not (self._base / p).exists()]:
            raise UserError(
                f"{faulty[0]} vanished or changed during the run. Once it is in place, run again."
            )

    def _keep_checksum(self, path: str, kept: Path) -> None:
        if kept.exists():
            return
        try:
            summary = f"{size_of(file := self._base / path)} {checksum(file)}"
        except OSError:  # The reader has better words for it.
            return
        self._require_unchanged([path])
        write_text(kept, summary)


def _read_ledger() -> dict[str, list[str]]:
    with suppress(FileNotFoundError, ValueError):
        return read_json(_LEDGER)
    return {}


def _checksum_file(path: str, name: str) -> Path:
    key = digest([path, name])
    return CHECKSUMS / key[:2] / key


def _has_content(file: Path, kept: Path) -> bool:
    with suppress(OSError, ValueError):
        size, content = kept.read_text(encoding="utf-8").split()
        return int(size) == size_of(file) and content == checksum(file)
    return False
