"""What the jobs that read a cohort's scans are told."""

from functools import cache, cached_property
from typing import Any

from neurofuse.atlas import atlas_paths
from neurofuse.cohort.scans import located, owner, shared_roles
from neurofuse.cohort.survey import Survey
from neurofuse.features.base import CohortKind
from neurofuse.features.image import ImageKind
from neurofuse.io.fingerprints import content_digest, digest
from neurofuse.paths import WORKFLOW
from neurofuse.plan.job_text import code_of, job_text
from neurofuse.plan.sharing import preprocess_parts, scan_parts
from neurofuse.stages.parts import WHOLE, Part
from neurofuse.stages.scan_ledger import Ledger


@cache
def _bundled_images() -> list[str]:
    """The template, reference regions and the alignment check's outline serve under any atlas."""
    return list(map(content_digest, sorted(WORKFLOW.glob("atlases/*/*.nii.gz"))))


class ScanJobs:
    """Each public method that returns text describes the job of the stage module of that name."""

    def __init__(self, survey: Survey, ledger: Ledger) -> None:
        self.name, self._survey, self._cohort = survey.name, survey, survey.settings
        self._ledger = ledger
        self.pool = self._cohort.pool or ()
        self._source = survey.source.model_dump(mode="json")
        self._dumped = self._cohort.model_dump(mode="json")
        self._kinds = self._cohort.all_kinds
        self._native = {
            modality: kind
            for modality, kind in sorted(self._kinds.items())
            if isinstance(kind, ImageKind) and kind.is_native and not self.pool
        }
        self.modalities = sorted(self._cohort.modalities)
        self.native_modalities = list(self._native)
        self.mapped_modalities = [
            modality
            for modality, kind in self._native.items()
            if self._cohort.derivatives and kind.bids_name and modality in self.modalities
        ]

    def scan_parts(self, modality: str) -> list[Part]:
        return scan_parts(self._survey, modality) if modality in self._survey.scans else []

    def preprocess_parts(self, modality: str | None, part: str = WHOLE) -> list[Part]:
        """Those that may hold any scan of the given part."""
        if modality not in self._native:
            return []
        parts = preprocess_parts(self._native[modality], len(self._survey.scans[modality]))
        return [each for each in parts if each.may_share_ids(Part.parse(part))]

    def anatomy_of(self, modality: str) -> str | None:
        """The modality whose T1s this one is registered to."""
        return None if self._kinds[modality].kind == "t1w" else self._cohort.anatomy_modality

    def list_scans(self) -> str:
        return job_text(code_of("list_scans"), scans=self._survey.scans)

    def preprocess(self, modality: str, part: str) -> str:
        ids = list(self._scans(modality, part))
        native, facts = self._native_scans(modality, ids), self._facts(modality, ids)
        return job_text(code_of("preprocess"), facts, native=native)

    def extract(self, modality: str, part: str) -> str:
        scans, code = self._scans(modality, part), code_of("extract", self._kinds[modality])
        choice = self._survey.atlas(modality)
        atlas = list(map(content_digest, atlas_paths(choice, self._survey.base)))
        return job_text(
            code,
            kind=self._extraction_keys(modality),
            atlas=choice if isinstance(choice, str) else choice.model_dump(),
            context=digest([code, atlas, _bundled_images(), self._shared_digests(modality)]),
            shared_files=self._shared_files(modality),
            scans=scans,
            native=self._native_scans(modality, list(scans)),
        )

    def collect(self, modality: str) -> str:
        kind = self._kinds[modality]
        return job_text(
            code_of("collect", kind),
            [
                self._shared_digests(modality),
                self._facts(modality, self._survey.ids),
                self._survey.rows.get(modality),
            ],
            where=f"cohorts.{self.name}.modalities.{modality}",
            kind=self._extraction_keys(modality),
            nuisance=kind.nuisance(),
            columns=kind.participant_columns(),
            participants=self._table_for(modality),
            max_excluded=self._cohort.max_excluded,
            ids=self._survey.ids,
            notes=self._survey.notes.get(modality, []),
            pool=(modality, self.pool),
        )

    def derivatives(self, modality: str) -> str:
        native = self._native_scans(modality, self._survey.ids)
        return job_text(code_of("derivatives"), native=native)

    def _scans(self, modality: str, part: str) -> dict[str, Any]:
        own = Part.parse(part)
        return {
            id_: files for id_, files in self._stamped[modality].items() if own.holds(owner(id_))
        }

    def _native_scans(self, modality: str | None, ids: list[str]) -> dict[str, Any] | None:
        if modality not in self._native:
            return None
        kind, scans = self._native[modality], self._stamped[modality]
        return {
            "kind": kind.model_dump(mode="json", include=set(kind.preprocess_keys)) | {"path": ""},
            "context": digest([code_of("native_cache", kind), _bundled_images()]),
            "scans": {id_: scans[id_] for id_ in ids if id_ in scans},
            "participants": self._table_for(modality),
            "anatomy": self._native_scans(self.anatomy_of(modality), list(map(owner, ids))),
        }

    def _table_for(self, modality: str) -> dict[str, Any] | None:
        kind = self._kinds[modality]
        return self._source if kind.participant_columns() or isinstance(kind, CohortKind) else None

    def _facts(self, modality: str, ids: list[str]) -> list[object]:
        facts = self._survey.facts.get(modality)
        return [facts[owner(id_)] for id_ in ids] if facts else []

    def _extraction_keys(self, modality: str) -> dict[str, Any]:
        kind = self._kinds[modality]
        return kind.model_dump(mode="json", exclude=set(kind.fold_keys))

    def _shared_digests(self, modality: str) -> dict[str, str]:
        base = self._survey.base
        files = located(shared_roles(self._kinds[modality], base), base)
        return {role: content_digest(path) for role, path in files.items()}

    def _shared_files(self, modality: str) -> list[str]:
        base = self._survey.base
        paths = shared_roles(self._kinds[modality], base).values()
        return sorted(path for path in paths if (base / path).exists())

    @cached_property
    def _stamped(self) -> dict[str, dict[str, dict[str, tuple[str, str]]]]:
        """Each file's path and the name of its content, by modality, id and role."""
        return {
            modality: {
                id_: {role: (path, self._ledger.name_of(path)) for role, path in roles.items()}
                for id_, roles in scans.items()
            }
            for modality, scans in self._survey.scans.items()
        }
