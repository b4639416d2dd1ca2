"""A raw 1 mm T1 to tissue volumes, beside ANTsPy's N4, SyN and Atropos.

ANTsPy holds numpy back, so it has an environment of its own, `.venv-ants`.
"""

import os
import sys
from pathlib import Path

from benchmarks import harness
from benchmarks.harness import ROOT, best_time, ours, peer, report

SCAN = "ds000240/sub-01/anat/sub-01_T1w.nii.gz"


def with_neurofuse(path):
    from neurofuse.features.t1w import T1Weighted

    def work():
        done = T1Weighted(kind="t1w", path=path.name).preprocess({"path": path}, {}, None)
        return done.quality["gm_ml"] + done.quality["wm_ml"]

    return best_time(work, repeats=1)


def with_ants(path):
    """Its defaults, and the same 2 mm template, which sets the cost of SyN."""
    os.environ["ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"] = os.environ["ANTS_RANDOM_SEED"] = "1"
    import tempfile

    import ants
    import numpy as np

    def work():
        template, brain = (
            ants.image_read(str(ROOT / "atlases" / "colin27" / f"{name}.nii.gz"))
            for name in ("head", "brain")
        )
        head = ants.n4_bias_field_correction(ants.image_read(str(path)))
        with tempfile.TemporaryDirectory() as folder:
            warps = ants.registration(template, head, "SyN", outprefix=f"{folder}/")
            mask = ants.apply_transforms(head, brain, warps["invtransforms"]).threshold_image(0.5)
        tissues = ants.atropos(head, mask, i="kmeans[3]", m="[0.2,1x1x1]", c="[5,0]")
        voxels = sum(float(share.sum()) for share in tissues["probabilityimages"][1:])
        return voxels * float(np.prod(head.spacing)) / 1000

    return best_time(work, repeats=1)


def main():
    harness.PEER_PYTHON = ROOT / ".venv-ants" / "bin" / "python"
    if not (data := os.environ.get("NEUROFUSE_TEST_DATA")):
        print("The T1 benchmark needs NEUROFUSE_TEST_DATA.", file=sys.stderr)
        return
    our_seconds, our_ml = ours(with_neurofuse, Path(data, SCAN))
    peer_seconds, peer_ml = peer(with_ants, Path(data, SCAN))
    agreement = f"grey and white matter {our_ml:,.0f} mL against {peer_ml:,.0f}"
    report("A 1 mm T1", "ANTsPy", our_seconds, peer_seconds, agreement)
    assert abs(our_ml / peer_ml - 1) < 0.15, agreement


if __name__ == "__main__":
    main()
