"""Rigid motion of BOLD volumes, against SimpleITK's registration.

The volumes are Colin27's tissues in EPI contrast, 80 by 80 by 40 at 3 mm, moved by up to 2 mm
and 2 degrees about each axis, with 2% noise. The error is the mean over the brain.
"""

import numpy as np

from benchmarks.harness import best_time, ours, peer, report

VOLUMES = 20


def with_neurofuse(reference, volumes, affine):
    from neurofuse.preprocess.motion import Realigner
    from neurofuse.preprocess.volume import Volume

    def work():
        realigner = Realigner(Volume(reference, affine))
        return [realigner.fit(Volume(values, affine)) for values in volumes]

    return best_time(work)


def with_simpleitk(reference, volumes, affine):
    import SimpleITK as sitk

    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)

    def image(values):
        made = sitk.GetImageFromArray(values.T)
        made.SetSpacing(affine.diagonal()[:3].tolist())
        made.SetOrigin(affine[:3, 3].tolist())
        return sitk.SmoothingRecursiveGaussian(made, 2.5)

    def fit(fixed, values):
        method, transform = sitk.ImageRegistrationMethod(), sitk.Euler3DTransform()
        method.SetMetricAsMeanSquares()
        method.SetMetricSamplingStrategy(method.RANDOM)
        method.SetMetricSamplingPercentage(0.05, seed=1)
        method.MetricUseFixedImageGradientFilterOff()
        method.MetricUseMovingImageGradientFilterOff()
        method.SetInterpolator(sitk.sitkLinear)
        method.SetOptimizerAsRegularStepGradientDescent(1, 0.005, 100)
        method.SetOptimizerScales([1, 1, 1, 1 / 50**2, 1 / 50**2, 1 / 50**2])
        method.SetInitialTransform(transform)
        method.Execute(fixed, image(values))
        matrix = np.eye(4)
        matrix[:3, :3] = np.reshape(transform.GetMatrix(), (3, 3))
        matrix[:3, 3] = transform.GetTranslation()
        return matrix

    def work():
        fixed = image(reference)
        return [fit(fixed, values) for values in volumes]

    return best_time(work, repeats=2)


def main():
    from neurofuse.io.grids import Grid
    from neurofuse.preprocess.template import template
    from neurofuse.preprocess.volume import transformed
    from tests.head_scans import BRAIN, EPI, apart_mm, movement, noisy, painted_tissues, scanned

    affine = np.diag([3, 3, 3, 1.0])
    affine[:3, 3] = -118, -135, -40
    head, grid = painted_tissues(template(), EPI), Grid.of((80, 80, 40), affine)
    moves = [movement(*row) for row in np.random.default_rng(0).uniform(-2, 2, (VOLUMES, 6))]
    reference, *volumes = (
        noisy(scanned(head, grid, moved, fwhm_mm=4).values, 0.02, seed)
        for seed, moved in enumerate([np.eye(4), *moves])
    )

    def error(matrices):
        pairs = zip(matrices, moves, strict=True)
        return np.mean([apart_mm(transformed(a, BRAIN), transformed(b, BRAIN)) for a, b in pairs])

    our_seconds, found = ours(with_neurofuse, reference, volumes, affine)
    peer_seconds, peer_found = peer(with_simpleitk, reference, volumes, affine)
    errors = f"error {error(found):.3f} mm, against {error(peer_found):.3f} mm"
    report(f"Motion of {VOLUMES} BOLD volumes", "SimpleITK", our_seconds, peer_seconds, errors)


if __name__ == "__main__":
    main()
