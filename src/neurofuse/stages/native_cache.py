"""Preprocessed scans, kept per scan. Any job that needs one makes it if it is not there."""

import shutil
import sys
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel

from neurofuse.cohort.people import require_people
from neurofuse.cohort.scans import owner
from neurofuse.cohort.variables import facts_of
from neurofuse.config.fields import Modality
from neurofuse.config.participants import ParticipantsTable
from neurofuse.errors import UnusableScan
from neurofuse.features.image import ImageKind
from neurofuse.io.artifacts import scratch_beside
from neurofuse.io.fingerprints import digest
from neurofuse.preprocess.results import Anatomy
from neurofuse.preprocess.storage import Stored, store, store_failure
from neurofuse.stages.scan_cache import CACHE, one_at_a_time
from neurofuse.stages.scan_files import Stamped, as_nifti, found_files
from neurofuse.stages.scan_ledger import Watch

_WITHOUT_T1 = "registered straight to the template"


class NativeScans(BaseModel):
    """Some people's scans of one modality, and all that their preprocessing depends on."""

    kind: Modality
    """With its `preprocess_keys` alone."""
    context: str
    """A fingerprint of the code and the template."""
    scans: dict[str, Stamped]
    participants: ParticipantsTable | None = None
    """Given if the kind needs any of its columns."""
    anatomy: "NativeScans | None" = None


class NativeCache:
    def __init__(self, native: NativeScans, base: Path) -> None:
        self._native, self._base, self._watch = native, base, Watch(base)
        self._t1s = NativeCache(native.anatomy, base) if native.anatomy else None

    def key(self, id_: str) -> str | None:
        native = self._native
        if id_ not in native.scans:
            return None
        # As a list, since someone without a T1 is flagged only if the cohort has T1s.
        anatomy = [self._t1s.key(owner(id_))] if self._t1s else []
        kind = native.kind.model_dump(mode="json")
        return digest(
            [native.context, kind, native.scans[id_], self._facts.get(owner(id_)), anatomy]
        )

    def folder(self, id_: str) -> Path:
        return CACHE / "preprocessed" / str(self.key(id_))

    def get(self, id_: str) -> Stored:
        """Raises UnusableScan, which is remembered. A passing fault is not."""
        folder = self.folder(id_)
        with one_at_a_time(folder):
            if not folder.exists():
                scratch = scratch_beside(folder)
                scratch.mkdir()
                try:
                    self._make(id_, scratch)
                    scratch.rename(folder)
                finally:
                    shutil.rmtree(scratch, ignore_errors=True)
        return Stored.open(folder)

    @cached_property
    def _facts(self) -> dict[str, dict[str, float]]:
        table, kind = self._native.participants, self._native.kind
        return (
            facts_of(require_people(table, self._base), kind.participant_columns()) if table else {}
        )

    def _make(self, id_: str, folder: Path) -> None:
        kind, stamped = self._native.kind, self._native.scans[id_]
        assert isinstance(kind, ImageKind)
        anatomy, flags = self._anatomy(id_)
        print(f"Preprocessing {stamped['path'][0]}", file=sys.stderr, flush=True)
        try:
            with (
                self._watch.reading(stamped.values()),
                as_nifti(kind, found_files(stamped, self._base)) as files,
            ):
                result = kind.preprocess(files, self._facts.get(owner(id_), {}), anatomy)
        except UnusableScan as error:
            store_failure(folder, error)
        else:
            store(folder, replace(result, flags=flags + result.flags))

    def _anatomy(self, id_: str) -> tuple[Anatomy | None, tuple[str, ...]]:
        if not self._t1s:
            return None, ()
        if not self._t1s.key(owner(id_)):
            return None, (f"{_WITHOUT_T1}, as there is no T1",)
        try:
            t1 = self._t1s.get(owner(id_))
        except UnusableScan as error:
            return None, (f"{_WITHOUT_T1}, as the T1 is unusable: {error}",)
        return t1.anatomy(), tuple(f"its T1: {flag}" for flag in t1.flags)
