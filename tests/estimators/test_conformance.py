"""scikit-learn's rules, for every registered selector and the multi-kernel SVM."""

import pickle

import pytest
from sklearn.utils import estimator_checks

import neurofuse.estimators
from neurofuse.estimators import SELECTOR_ESTIMATORS, MultiKernelSVC

SELECTORS = [estimator() for estimator in SELECTOR_ESTIMATORS.values()]
ESTIMATORS = [*SELECTORS, MultiKernelSVC(), MultiKernelSVC(kernel="rbf")]

pytestmark = pytest.mark.filterwarnings("ignore:No feature passed")


@estimator_checks.parametrize_with_checks(ESTIMATORS)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize("selector", SELECTORS, ids=str)
def test_feature_names_are_kept(selector):
    estimator_checks.check_transformer_get_feature_names_out_pandas(str(selector), selector)
    estimator_checks.check_set_output_transform_pandas(str(selector), selector)
    estimator_checks.check_dataframe_column_names_consistency(str(selector), selector)


@pytest.mark.parametrize("estimator", SELECTOR_ESTIMATORS.values())
def test_a_class_is_found_by_its_name(estimator):
    assert getattr(neurofuse.estimators, estimator.__name__) is estimator
    assert pickle.loads(pickle.dumps(estimator)) is estimator
