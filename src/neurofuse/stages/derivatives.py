"""Stage `features`: a native modality's template-space maps, as a BIDS derivatives dataset."""

import re
from collections import Counter
from importlib.metadata import version
from pathlib import Path

from neurofuse.errors import UserError, listing
from neurofuse.features.image import ImageKind
from neurofuse.io.artifacts import read_records, write_json
from neurofuse.io.images import open_image
from neurofuse.io.saving import save_image
from neurofuse.preprocess.volume import volumes_of
from neurofuse.stages.modality import read_modality
from neurofuse.stages.native_cache import NativeCache, NativeScans


def run(base: Path, native: NativeScans, qc: Path, stored: Path, folder: Path) -> None:
    kind, cache = native.kind, NativeCache(native, base)
    assert isinstance(kind, ImageKind)
    datatype, suffix = kind.bids_name.split("/")
    is_tissue = suffix == "probseg"
    unit = "modulated tissue fraction" if is_tissue else read_modality(stored)[1].unit
    usable = [row for row in read_records(qc, ["reference_mean"]) if row["status"] == "ok"]
    entities = [_entities(row["participant_id"]) for row in usable]
    if alike := [name for name, count in Counter(map("_".join, entities)).items() if count > 1]:
        raise UserError(
            f"derivatives: several ids become {listing(alike)}, since BIDS labels hold only "
            "letters and digits. Rename them, or set derivatives: false."
        )
    for row, own in zip(usable, entities, strict=True):
        (volume,) = volumes_of(open_image(cache.get(row["participant_id"]).files["path"]))
        label = ["label-GM", "desc-modulated"] if is_tissue else []
        name = "_".join([*own, f"space-{kind.template}", *label, suffix])
        stem = folder.joinpath(*own, datatype, name)
        uptake = row.get("reference_mean", 1)  # PET is stored before it becomes SUVR.
        save_image(stem.with_suffix(".nii.gz"), volume.values / uptake, volume.affine)
        write_json(stem.with_suffix(".json"), {"Units": unit})
    description = {"Name": folder.name, "BIDSVersion": "1.10.0", "DatasetType": "derivative"}
    generator = {"GeneratedBy": [{"Name": "neurofuse", "Version": version("neurofuse")}]}
    write_json(folder / "dataset_description.json", description | generator)


def _entities(id_: str) -> list[str]:
    labels = id_.removeprefix("sub-").split("_ses-", maxsplit=1)
    pairs = zip(("sub", "ses"), labels, strict=False)
    return [f"{entity}-{re.sub('[^0-9A-Za-z]', '', label)}" for entity, label in pairs]
