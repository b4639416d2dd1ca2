from dataclasses import replace

import numpy as np
import pytest

from benchmarks.missing_modalities import both_aucs
from neurofuse.search.nested import fit_model
from neurofuse.transforms.base import fit_steps
from tests.studies import EVERY_METHOD, chains_of, method_of, simulate, splits_of


def with_gaps(data):
    absent = np.arange(len(data.ids)) % 5 < 2
    gappy = data.blocks["m1"].rows_or_gaps(np.arange(len(absent)), absent)
    return replace(data, blocks={**data.blocks, "m1": gappy}), absent


def test_an_absent_block_is_zero_and_the_present_rows_alone_set_the_scale():
    data, absent = with_gaps(simulate())
    scaled = fit_steps(chains_of(data), data.blocks, np.arange(60)).apply(data.blocks)["m1"].values
    assert not scaled[absent].any()
    np.testing.assert_allclose(scaled[~absent].std(axis=0), 1)


@pytest.mark.parametrize("name", EVERY_METHOD)
def test_every_method_scores_people_who_lack_a_modality(name):
    data, absent = with_gaps(simulate(sizes=(40, 40), widths=(8, 8), shift=2))
    split = splits_of(data, folds=2, inner_folds=2)[0]
    lacking = data.rows(split.test[absent[split.test]])
    scores = fit_model(method_of(name), chains_of(data), data, split).score(lacking.blocks)[0]
    assert scores[lacking.labels == 1].mean() > scores[lacking.labels == 0].mean()


def test_on_average_keeping_them_scores_at_least_as_well_on_the_complete_people():
    drop, keep = np.mean([both_aucs(s, "none-mksvm", (60, 60), 60, 0.22) for s in range(20)], 0)
    assert keep >= drop > 0.7
