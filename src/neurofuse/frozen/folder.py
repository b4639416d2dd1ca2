"""Writing a model's folder, and reading it back."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

from neurofuse.atlas.loading import BUNDLED_FOLDER
from neurofuse.data import Dataset
from neurofuse.errors import UserError, listing
from neurofuse.frozen.checksums import changed_files, sha256, write_sums
from neurofuse.frozen.features import Features
from neurofuse.frozen.manifest import FORMAT, Manifest
from neurofuse.frozen.scoring import FrozenModel
from neurofuse.frozen.typical import Typical
from neurofuse.io.artifacts import (
    Record,
    read_json,
    read_tree,
    replacing,
    write_json,
    write_tree,
    write_tsv,
)
from neurofuse.io.names import file_name
from neurofuse.search.model import Model, load_model

MANIFEST, WEIGHTS, CARD = "model.json", "weights.npz", "README.md"


def snp_file(modality: str) -> str:
    """The table of the SNPs that the model reads, with their counted alleles."""
    return f"files/{file_name(modality, '.tsv')}"


def write_weights(path: Path, model: Model, training: Dataset) -> None:
    used, blocks = model.steps.surviving(training.blocks), training.blocks
    features = {m: Features.of(blocks[m], used[m], training.persons) for m in model.modalities}
    nuisances = {
        m: Typical.of(block.nuisance[block.present], training.persons[block.present])
        for m, block in blocks.items()
        if block.nuisance is not None
    }
    parts: dict[str, dict[str, Any]] = {"features": features, "nuisances": nuisances}
    tree = {part: {m: asdict(each) for m, each in own.items()} for part, own in parts.items()}
    write_tree(path, {"model": model.dump(), **tree})


def write_folder(
    folder: Path,
    manifest: Manifest,
    weights: Path,
    copies: Mapping[str, Path],
    legends: Mapping[str, Sequence[Record]],
) -> FrozenModel:
    """`legends` holds the rows of features/<modality>.tsv for each modality of genotypes."""
    files = {WEIGHTS: weights, **copies}
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(folder / name) as scratch:
            shutil.copyfile(source, scratch)
    write_json(folder / MANIFEST, manifest.model_dump(mode="json"))
    frozen, names = _with_weights(folder, manifest), [MANIFEST, *files]
    for modality, features in frozen.features.items():
        if modality in legends:
            header = ["snp", "counted_allele", "other_allele"]
            rows = [[legends[modality][at][key] for key in header] for at in features.used]
            write_tsv(folder / snp_file(modality), header, rows)
            names.append(snp_file(modality))
    write_sums(folder, names)
    return frozen


def load(folder: str | PathLike[str]) -> FrozenModel:
    """Read a `model/` folder, after checking that it is whole."""
    folder = Path(folder).absolute()
    if not (folder / MANIFEST).is_file():
        raise UserError(
            f"{folder} is no model: it has no {MANIFEST}. "
            "Name a folder such as results/<cohort>/tasks/<task>/<method>/model."
        )
    try:
        content = read_json(folder / MANIFEST)
        is_newer = content["format"] > FORMAT
    except (ValueError, KeyError, TypeError):
        raise _damaged(folder, [MANIFEST]) from None
    if is_newer:
        raise UserError(
            f"{folder} is a model of format {content['format']}, and this neurofuse reads up to "
            f"format {FORMAT}. Upgrade neurofuse."
        )
    if changed := changed_files(folder, [MANIFEST, WEIGHTS]):
        raise _damaged(folder, changed)
    try:
        return _with_weights(folder, Manifest.model_validate(content))
    except (ValueError, KeyError, TypeError) as error:
        cause = error if isinstance(error, UserError) else "its contents are not as expected."
        raise UserError(
            f"cannot load {folder}: {cause} It was made by neurofuse {content.get('neurofuse')}."
        ) from None


def check_bundled(frozen: FrozenModel) -> None:
    """Features that come from another atlas or template are not those that the model knows."""
    bundled = frozen.manifest.bundled
    if changed := [name for name in bundled if sha256(BUNDLED_FOLDER / name) != bundled[name]]:
        raise UserError(
            f"{frozen.folder} was trained with another {listing(changed)} than that in "
            f"{BUNDLED_FOLDER}. Install neurofuse {frozen.manifest.neurofuse}, which made it."
        )


def _with_weights(folder: Path, manifest: Manifest) -> FrozenModel:
    tree = read_tree(folder / WEIGHTS)
    features = {
        modality: Features(**own | {"typical": Typical(**own["typical"])})
        for modality, own in tree["features"].items()
    }
    nuisances = {modality: Typical(**own) for modality, own in tree["nuisances"].items()}
    return FrozenModel(folder, manifest, load_model(tree["model"]), features, nuisances)


def _damaged(folder: Path, names: Sequence[str]) -> UserError:
    return UserError(
        f"the model {folder} is damaged: {listing(names)} is missing or has changed. "
        "Copy the whole folder again."
    )
