"""Models that users have stored must load, and give the scores that they always gave."""

import json

import numpy as np
import pytest

from neurofuse.errors import UserError
from neurofuse.frozen import load
from neurofuse.frozen.checksums import write_sums
from neurofuse.frozen.folder import check_bundled
from neurofuse.frozen.manifest import FORMAT
from neurofuse.io.artifacts import read_records
from tests.folders import edit_text, neurofuse
from tests.frozen.clinic import CLASSES, STORED

FIGURES = [f"{what}_{name}" for what in ("score", "probability") for name in CLASSES]
ADVICE = (
    "Users' models of this format no longer give their scores. Undo the change; or raise FORMAT in "
    "frozen/manifest.py, keep `load` reading the older format, and add a model of the new one with "
    "`python -m tests.frozen.clinic`. Never store a released format's model again."
)


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_the_stored_model_of_each_format_gives_its_stored_scores(number, tmp_path):
    folder, out = STORED / f"format-{number}", tmp_path / "scores.tsv"
    assert folder.exists(), "Store a model of the new format: python -m tests.frozen.clinic"
    try:
        neurofuse("predict", folder / "model", folder / "people/new.yaml", "--out", out, "-c", 1)
        found, kept = (read_records(path, FIGURES) for path in (out, folder / "scores.tsv"))
        np.testing.assert_allclose(
            *([[row[key] for key in FIGURES] for row in rows] for rows in (found, kept)), atol=1e-6
        )
        assert [row["predicted"] for row in found] == [row["predicted"] for row in kept]
    except AssertionError as error:
        pytest.fail(f"{ADVICE}\n{error}")


@pytest.mark.parametrize("name", ["model.json", "weights.npz", "files/snp.tsv", "SHA256SUMS"])
@pytest.mark.parametrize("harm", ["cut", "deleted"])
def test_a_damaged_model_is_refused(stored, name, harm):
    path = stored / "model" / name
    path.write_bytes(path.read_bytes()[:-20]) if harm == "cut" else path.unlink()
    with pytest.raises(UserError, match=r"is damaged|is no model"):
        load(stored / "model")


def test_a_newer_model_asks_for_an_upgrade(stored):
    edit_text(stored / "model/model.json", f'"format": {FORMAT}', f'"format": {FORMAT + 1}')
    with pytest.raises(UserError, match="Upgrade neurofuse"):
        load(stored / "model")


def test_another_bundled_atlas_is_noticed(stored):
    path = stored / "model/model.json"
    check_bundled(load(path.parent))
    manifest = json.loads(path.read_text())
    manifest["bundled"]["aal/aal.nii.gz"] = "0" * 64
    path.write_text(json.dumps(manifest))
    write_sums(path.parent, ["model.json", "weights.npz"])
    with pytest.raises(UserError, match=r"another aal/aal\.nii\.gz"):
        check_bundled(load(path.parent))
