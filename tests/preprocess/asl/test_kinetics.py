import pytest

from neurofuse.errors import UnusableScan
from neurofuse.preprocess.asl.acquisition import read_labelling
from neurofuse.preprocess.asl.fields import Fields
from neurofuse.preprocess.asl.kinetics import PARTITION_ML_PER_G
from tests.asl_scans import PCASL

PASL = {"ArterialSpinLabelingType": "PASL", "BolusCutOffFlag": True, "BolusCutOffDelayTime": 0.8}
SUPPRESSED = {"BackgroundSuppression": True}


def labelling(**fields):
    return read_labelling(Fields(PCASL | fields, 3), [1, 2])


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, 86.30),
        (PASL, 102.52),
        (PASL | {"BolusCutOffTechnique": "Q2TIPS", "BolusCutOffDelayTime": [0.8, 1.6]}, 102.52),
        (PASL | {"BolusCutOffTechnique": "QUIPSS-II"}, 102.52),
        ({"ArterialSpinLabelingType": "CASL"}, 86.30 * 0.85 / 0.68),
        ({"ArterialSpinLabelingType": "pCASL"}, 86.30),
        ({"PostLabelingDelay": [0, 1.8, 1.8], "LabelingDuration": [0, 1.8, 1.8]}, 86.30),
        (SUPPRESSED | {"BackgroundSuppressionNumberPulses": 4}, 86.30 / 0.95**4),
        (SUPPRESSED | {"BackgroundSuppressionPulseTime": [1, 2, 3]}, 86.30 / 0.95**3),
        (SUPPRESSED | {"LabelingEfficiency": 0.425}, 86.30 * 2),
    ],
)
def test_flow_for_a_signal_of_one_percent(fields, expected):
    found, flags = labelling(**fields)
    assert found.flow_per_signal(1.65) * PARTITION_ML_PER_G / 100 == pytest.approx(expected, 1e-4)
    assert not flags


@pytest.mark.parametrize("suppression", [True, None])
def test_an_assumption_about_suppression_is_flagged(suppression):
    assert "assumed" in labelling(BackgroundSuppression=suppression)[1][0]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"PostLabelingDelay": [0, 1.5, 2]}, "multi-delay"),
        ({"PostLabelingDelay": [0.5, 1, 1.5, 2]}, "multi-delay"),
        ({"LabelingDuration": [0, 1, 2]}, "multi-delay"),
        ({"LookLocker": True}, "multi-delay"),
        ({"EchoTime": [0.01, 0.01, 0.03]}, "multi-echo"),
        ({"PostLabelingDelay": 1800}, "PostLabelingDelay is 1800.*seconds"),
        ({"PostLabelingDelay": "long"}, "must be numeric"),
        ({"LabelingEfficiency": 85}, "LabelingEfficiency is 85"),
        ({"LabelingDuration": None}, "no LabelingDuration.*`sidecar`"),
        ({"ArterialSpinLabelingType": "VSASL"}, "one of PCASL, CASL, PASL"),
        (PASL | {"BolusCutOffFlag": False}, "without a bolus cut-off"),
        (PASL | {"BolusCutOffDelayTime": 2}, "from 0.1 to 1.8"),
        (PASL | {"BolusCutOffTechnique": "QUIPSS"}, "QUIPSSII"),
    ],
)
def test_refusals(fields, reason):
    with pytest.raises(UnusableScan, match=reason):
        labelling(**fields)
