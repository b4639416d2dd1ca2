"""Each region shows on its own side, wherever the atlas's axes point."""

import nibabel as nib
import numpy as np
import pytest
from matplotlib.figure import Figure

from neurofuse.io.saving import save_image
from neurofuse.report.charts.brain import brain_chart

# By rank: a centre in MNI millimetres, and an effect. The last is not among the top.
REGIONS = [((-40, 40, 20), -1.0), ((40, -60, 50), 2.0), ((-20, 40, 20), 0.5), ((30, 0, 0), 9.0)]
AXES = {
    "RAS": np.diag([3, 3, 3]),
    "LPS": np.diag([-4, -4, 4]),
    "oblique": 4 * nib.eulerangles.euler2mat(1.2, 0.3, 0.1),
}


def drawn(folder, directions, regions=REGIONS):
    affine = nib.affines.from_matvec(directions, directions @ [-30, -30, -30])
    mm = nib.affines.apply_affine(affine, np.moveaxis(np.indices((61, 61, 61)), 0, -1))
    balls = [np.linalg.norm(mm - centre, axis=-1) < 9 for centre, _ in regions]
    ranks = np.select(balls, [1, 2, 3, 4]).astype(np.float32)
    save_image(folder / "gm" / "AD_rank.nii.gz", ranks, affine)
    top = [{"class": "AD", "modality": "gm", "effect": effect} for _, effect in regions[:3]]
    brain_chart("ad", folder, top, "CN").draw(figure := Figure())
    return figure.axes[0]


def centre_of(image, effect):
    rows, columns = np.nonzero(image.get_array().filled(0) == effect)
    left, _, bottom, _ = image.get_extent()
    return left + 2 * columns.mean() + 1, bottom + 2 * rows.mean() + 1


def test_a_region_that_touches_the_midline_shows_on_its_own_side_alone(tmp_path):
    medial = [((6, 40, 20), -1.0), ((-6, -60, 50), 2.0), ((-20, 0, 0), 2.0), REGIONS[-1]]
    left, _, right, _ = drawn(tmp_path, AXES["RAS"], medial).images
    assert [set(side.get_array().compressed()) for side in (left, right)] == [{2}, {-1}]


@pytest.mark.parametrize("name", AXES)
def test_each_view_shows_the_strongest_top_region_in_its_place(tmp_path, name):
    axes = drawn(tmp_path, AXES[name])
    expected = [
        {-1: (40, 20)},
        {-1: (-40, 20), 2: (40, 50), 0.5: (-20, 20)},
        {2: (-60, 50)},
        {-1: (-40, 40), 2: (40, -60), 0.5: (-20, 40)},
    ]
    for image, centres in zip(axes.images, expected, strict=True):
        # From the side, the weaker region's rim may show behind the stronger one.
        assert set(image.get_array().compressed()) - {0.5} == set(centres) - {0.5}
        for effect, centre in centres.items():
            assert centre_of(image, effect) == pytest.approx(centre, abs=2)
    for image, letters in zip(axes.images[1::2], (axes.texts[:2], axes.texts[2:]), strict=True):
        to_mni = axes.transData - image.get_transform()
        sides = {t.get_text(): np.sign(to_mni.transform(t.get_position())[0]) for t in letters}
        assert sides == {"L": -1, "R": 1}
