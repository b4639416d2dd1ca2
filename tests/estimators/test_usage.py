import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline

from neurofuse.estimators import (
    GroupLassoSelector,
    MklSelector,
    MultiKernelSVC,
    SetmfsSelector,
    TTestSelector,
)
from tests.estimators.tables import table_of
from tests.studies import simulate

DATA = simulate(widths=(10, 10), planted=0)
Y = DATA.labels
DATA.blocks["m0"].values[:, :2] += 3 * Y[:, None]
TABLE, MODALITIES, REGIONS = table_of(DATA.blocks)
NUMBERED = dict(enumerate(MODALITIES.values()))


@pytest.mark.parametrize(
    ("regions", "partners"),
    [
        (None, []),
        (REGIONS, ["m1_r0", "m1_r1"]),
        ({"m0_r0": "a", "m1_r7": "a", "m0_r1": "b", "m1_r4": "b"}, ["m1_r4", "m1_r7"]),
    ],
)
def test_only_columns_declared_one_region_stand_together(regions, partners):
    selector = GroupLassoSelector(lambda_ratio=0.5, modalities=MODALITIES, regions=regions)
    assert list(selector.fit(TABLE, Y).get_feature_names_out()) == ["m0_r0", "m0_r1", *partners]


def test_a_modality_may_lose_all_its_columns_on_the_way():
    pipeline = make_pipeline(
        TTestSelector(p=1e-6, modalities=MODALITIES),
        GroupLassoSelector(modalities=MODALITIES, regions=REGIONS),
        MultiKernelSVC(modalities=MODALITIES),
    )
    pipeline.set_output(transform="pandas").fit(TABLE, Y)
    assert pipeline[-1].kernel_weights_ == [{"m0": 1, "m1": 0}]
    assert pipeline.score(TABLE, Y) > 0.9


def test_an_array_takes_column_numbers():
    named = MultiKernelSVC(modalities=MODALITIES).fit(TABLE, Y)
    numbered = MultiKernelSVC(modalities=NUMBERED).fit(TABLE.to_numpy(), Y)
    np.testing.assert_allclose(numbered.coef_, named.coef_)


@pytest.mark.parametrize(
    ("table", "modalities", "output"),
    [
        (TABLE, MODALITIES, "default"),
        (TABLE.to_numpy(), NUMBERED, "default"),
        (TABLE.to_numpy(), NUMBERED, "pandas"),
        (pd.DataFrame(TABLE.to_numpy()), NUMBERED, "pandas"),
    ],
)
def test_columns_that_were_dropped_without_names_are_refused(table, modalities, output):
    steps = TTestSelector(modalities=modalities), MultiKernelSVC(modalities=modalities)
    with pytest.raises(ValueError, match="pass a DataFrame, and call set_output"):
        make_pipeline(*steps).set_output(transform=output).fit(table, Y)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (GroupLassoSelector(lambda_ratio=2), "lambda_ratio"),
        (GroupLassoSelector(lambda_ratio=[0.1, 0.2]), "GridSearchCV"),
        (GroupLassoSelector(modalities={"m0": list(TABLE)}), "each column to a name"),
        (GroupLassoSelector(modalities={"m0_r0": "m0"}), "no entry for m0_r1"),
        (GroupLassoSelector(modalities=MODALITIES, regions={"typo": "r0"}), "typo"),
        (GroupLassoSelector(regions=REGIONS), "one column per modality"),
        (MultiKernelSVC(modalities=MODALITIES, kernel={"m0": "rbf"}), "no value for m1"),
        (MultiKernelSVC(modalities=MODALITIES, beta={"m0": 1}), "each of m0, m1"),
        (MultiKernelSVC(modalities=MODALITIES, beta={"m0": 2, "m1": -1}), "none negative"),
        (MultiKernelSVC(modalities=MODALITIES, inner_folds=31), "a class has 30 people"),
        (MultiKernelSVC(criterion="f1"), "balanced_accuracy"),
    ],
)
def test_fit_explains_a_wrong_parameter(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(TABLE, Y)


def test_the_constructor_refuses_an_unknown_parameter():
    with pytest.raises(TypeError, match="sigma"):
        GroupLassoSelector(sigma=1)


def test_groups_count_visits_as_one_person():
    with pytest.raises(ValueError, match="a class has 1 people"):
        MultiKernelSVC(modalities=MODALITIES).fit(TABLE, Y, groups=Y.astype(str))


def test_stopping_short_and_keeping_nothing_are_warned_of():
    with pytest.warns(ConvergenceWarning):
        assert not SetmfsSelector(rounds=1, tolerance=1e-12).fit(TABLE, Y).converged_
    with pytest.warns(UserWarning, match="top-ranked"):
        assert TTestSelector(p=1e-99).fit(TABLE, Y).get_support().sum() == 1


def test_weighted_columns_can_be_transformed_back():
    selector = MklSelector().fit(TABLE, Y)
    assert set(selector.multipliers_) - {0, 1}
    restored = selector.inverse_transform(selector.transform(TABLE))
    np.testing.assert_allclose(restored, TABLE * selector.get_support())
