"""A frozen model, and how it scores people whose features are known."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from neurofuse.data import Block, as_floats
from neurofuse.errors import UserError, collecting, listing
from neurofuse.evaluation.score_columns import class_columns, score_columns
from neurofuse.frozen.confounds import Remarks, coded_confounds, known_sites
from neurofuse.frozen.drivers import drivers
from neurofuse.frozen.features import Features, missing_shares
from neurofuse.frozen.manifest import Manifest
from neurofuse.frozen.newcomers import Measured, Newcomers
from neurofuse.frozen.typical import Typical
from neurofuse.io.artifacts import Record
from neurofuse.search.model import Model

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class FrozenModel:
    folder: Path
    manifest: Manifest
    model: Model
    features: Mapping[str, Features]
    nuisances: Mapping[str, Typical]
    """For the modalities whose Steps remove any."""

    @property
    def columns(self) -> list[str]:
        """Those of the table of scores."""
        first = ["participant_id", "score", "probability", "predicted"]
        last = ["drivers", "unlike_training", "flags", "reason"]
        return [*first, *class_columns(self.manifest.classes), *last]

    def predict(
        self, tables: Mapping[str, "DataFrame"], participants: "DataFrame | None" = None
    ) -> "DataFrame":
        """Score a table of features per modality. `participants` holds any confounds and site.

        Ids are in each table's `participant_id` column, or else in its index.
        """
        from neurofuse.frozen.frames import frame_of, newcomers_in

        people, keys = newcomers_in(tables, participants, self.manifest, self.features)
        return frame_of(self.records(people), self.columns, keys)

    def records(self, people: Newcomers) -> list[Record]:
        """One for each person, with a score or a reason."""
        ids, manifest = list(people.sites), self.manifest
        reasons, notes, unlike = ({id_: list[str]() for id_ in ids} for _ in range(3))
        confounds = coded_confounds(manifest, people.confounds, ids, reasons, notes)
        sites = np.array(known_sites(manifest, people.sites, notes)) if manifest.sites else None
        blocks, problems, gaps = {}, list[str](), {id_: list[str]() for id_ in ids}
        for modality in self.features:
            with collecting(problems, modality):
                block = self._block(modality, people.modalities.get(modality), ids, gaps, notes)
                own = [] if block.nuisance is None else [block.nuisance]
                nuisance = np.hstack([*own, confounds])
                blocks[modality] = replace(
                    block, nuisance=nuisance if nuisance.size else None, sites=sites
                )
                self._note_unlike(modality, blocks[modality], ids, unlike)
        if problems:
            raise UserError(*problems)
        for id_, lacking in gaps.items():
            if manifest.keeps_incomplete and len(lacking) < len(blocks):
                notes[id_] += [f"scored without {gap}" for gap in lacking]
            else:
                reasons[id_] += lacking
        rows = np.flatnonzero([not reasons[id_] for id_ in ids])
        scored = self._scored({m: block.rows(rows) for m, block in blocks.items()}, len(rows))
        outcomes = {ids[row]: record for row, record in zip(rows, scored, strict=True)}
        return [
            {
                "participant_id": id_,
                **outcomes[id_],
                "unlike_training": bool(unlike[id_]),
                "flags": "; ".join(dict.fromkeys(unlike[id_] + notes[id_])),
            }
            if id_ in outcomes
            else {"participant_id": id_, "reason": "; ".join(reasons[id_])}
            for id_ in ids
        ]

    def _block(
        self, modality: str, given: Measured | None, ids: list[str], gaps: Remarks, notes: Remarks
    ) -> Block:
        """The model's features for each id. Who lacks the modality has gaps, and is told why."""
        features, recipe = self.features[modality], self.manifest.recipes[modality]
        given = given or Measured([], Block(np.empty((0, 0)), np.array([], str)))
        block = features.matched(given.block, given.ids, recipe.categories)
        missing = np.isnan(as_floats(block.columns(features.used).values))
        shares = missing_shares(missing, features.names[features.used])
        row_of, rows = {id_: row for row, id_ in enumerate(given.ids)}, []
        for id_ in ids:
            row, lacking = row_of.get(id_, -1), ""
            if row >= 0 and missing[row].any():
                names = listing(features.names[features.used[missing[row]]], 3)
                lacking = f"{missing[row].sum()} of {len(features.used)} features ({names})"
            if row < 0:
                gaps[id_].append(f"{modality}: {given.reasons.get(id_, 'not given')}")
            elif shares[row] > features.most_missing:
                gaps[id_].append(f"{modality}: lacks {lacking}")
                row = -1
            else:
                imputed = [f"the training mean stands in for {lacking}"] if lacking else []
                notes[id_].extend(f"{modality}: {x}" for x in [*given.flags.get(id_, ()), *imputed])
            rows.append(row)
        # Row -1 is a blank one, for those who lack the modality.
        values = np.vstack([block.values, features.blank(1)])[rows]
        sizes = np.append([] if block.nuisance is None else block.nuisance, np.nan)
        absent = np.array(rows) < 0
        nuisance = sizes[rows, None] if recipe.nuisance else None
        return Block(values, features.names, features.unit, nuisance, absent)

    def _note_unlike(self, modality: str, block: Block, ids: list[str], unlike: Remarks) -> None:
        features, manifest = self.features[modality], self.manifest
        used = block.columns(features.used)
        remarks = features.typical.remarks(as_floats(used.values), used.features)
        for id_, remark in zip(ids, remarks, strict=True):
            unlike[id_].extend([f"{modality} is unlike the training data: {remark}"] * bool(remark))
        if block.nuisance is not None:
            own = manifest.recipes[modality].nuisance
            names = [f"{modality}.{own}"] * bool(own) + [
                name for name, levels in manifest.confounds.items() for _ in levels or [name]
            ]
            remarks = self.nuisances[modality].remarks(block.nuisance, np.array(names))
            for id_, remark in zip(ids, remarks, strict=True):
                unlike[id_].extend([f"unlike the training people in {remark}"] * bool(remark))

    def _scored(self, blocks: Mapping[str, Block], people: int) -> list[Record]:
        if not people:
            return []
        scores = self.model.score(blocks)
        columns = score_columns(self.manifest.classes, scores, self.model.probability(scores))
        columns["drivers"] = drivers(self.model, blocks, scores.argmax(axis=0))
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
