import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.datasets import load_iris
from sklearn.ensemble import AdaBoostClassifier, BaggingRegressor, VotingClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import entool as et
from entool.estimators import EntoolClassifier, EntoolRegressor


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [EntoolRegressor, EntoolClassifier])
def test_scikit_learns_checks(estimator):
    model = et.ensemble([et.ridge(), et.knn(metric="standard")])
    reason = "leave-one-out leaves out a weighted row whole, and only one copy of a repeated row"
    check_estimator(estimator(model), expected_failed_checks={"check_sample_weight_equivalence_on_dense_data": reason})


def test_pipeline_grid_and_scores():
    X, y = load_iris(return_X_y=True)
    grid = {"entoolclassifier__model": [et.baseline(), et.lda()]}
    search = GridSearchCV(make_pipeline(StandardScaler(), EntoolClassifier(random_state=0)), grid).fit(X, y)
    assert search.best_params_["entoolclassifier__model"].kind == "lda"
    assert (
        cross_val_score(EntoolRegressor(et.ridge()), X[:, :3], X[:, 3], scoring="neg_mean_squared_error").min() > -0.2
    )


def test_the_default_takes_a_table_with_text_groups_and_weights():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"dose": rng.normal(size=40), "arm": ["a", "b"] * 20})
    y, arguments = table["dose"] + (table["arm"] == "a"), {"groups": np.arange(40) // 4, "seed": 1}
    weights = rng.uniform(1, 2, 40)
    fitted = EntoolRegressor(random_state=1).fit(table, y, groups=arguments["groups"], sample_weight=weights)
    assert list(fitted.feature_names_in_) == ["dose", "arm"]
    assert np.array_equal(
        fitted.predict(table), et.predict(et.crosstrain(table, y, weights=weights, **arguments), table)
    )


def test_a_meta_estimator_sees_that_weights_are_taken():
    X, y = load_iris(return_X_y=True)
    boosted = AdaBoostClassifier(EntoolClassifier(et.lda()), n_estimators=2, random_state=0).fit(X, y)
    assert np.ptp(boosted.estimators_[1].model_.record.rows.weights) > 0


def test_groups_are_routed_to_the_inner_splits():
    X, groups = load_iris(return_X_y=True)[0], np.arange(150) // 5
    estimator = EntoolRegressor(et.crosstraining([et.ridge()]), random_state=0)
    with sklearn.config_context(enable_metadata_routing=True):
        options = {"cv": GroupKFold(2), "params": {"groups": groups}, "return_estimator": True, "return_indices": True}
        result = cross_validate(estimator, X[:, :3], X[:, 3], **options)
    for fitted, rows in zip(result["estimator"], result["indices"]["train"], strict=True):
        for test in fitted.model_.info["test"].T:
            assert set(groups[rows][test]).isdisjoint(groups[rows][~test])


def test_a_class_without_weight_keeps_its_column():
    X, y = load_iris(return_X_y=True)
    vote = VotingClassifier([("lda", EntoolClassifier(et.lda()))], voting="soft").fit(X, y, sample_weight=y != 1)
    assert (vote.predict(X)[y != 1] == y[y != 1]).all() and not vote.predict_proba(X)[:, 1].any()


def test_bagging_works_around_a_model_that_takes_no_weights():
    X = load_iris(return_X_y=True)[0]
    estimator = EntoolRegressor(et.from_sklearn(KNeighborsRegressor()))
    bag = BaggingRegressor(estimator, 2, random_state=0).fit(X[:, :3], X[:, 3])
    for fitted, rows in zip(bag.estimators_, map(np.sort, bag.estimators_samples_), strict=True):
        own = KNeighborsRegressor().fit(X[rows, :3], X[rows, 3])
        assert np.array_equal(fitted.predict(X[:, :3]), own.predict(X[:, :3]))
    with pytest.raises(ValueError, match="cannot honour weights"):
        estimator.fit(X[:, :3], X[:, 3], sample_weight=X[:, 0])
