import numpy as np
import pytest
import sklearn
from sklearn.cluster import KMeans
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_iris
from sklearn.ensemble import BaggingRegressor, StackingRegressor, VotingRegressor
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LassoCV, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeRegressor

import entool as et
from entool.core.registry import takes_weights
from entool.estimators import EntoolRegressor

X, LABELS = load_iris(return_X_y=True)
NAMES = np.array(["setosa", "versicolor", "virginica"])[LABELS]


def test_a_weighted_pipeline_predicts_as_on_its_own_and_stays_untrained():
    pipeline, weights = make_pipeline(StandardScaler(copy=False), Ridge(30)), np.linspace(0.1, 1.9, 150)
    inputs = X[:, :2].copy()
    ours = et.predict(et.train(et.from_sklearn(pipeline), inputs, X[:, 2:], weights=weights), inputs)
    assert not hasattr(pipeline[-1], "coef_")
    np.testing.assert_array_equal(inputs, X[:, :2])
    theirs = pipeline.fit(inputs.copy(), X[:, 2:], ridge__sample_weight=weights).predict(inputs)
    np.testing.assert_allclose(ours, theirs)


def test_a_classifier_keeps_its_probabilities():
    estimator = LogisticRegression(max_iter=500)
    model = et.train(et.from_sklearn(estimator), X, NAMES)
    np.testing.assert_allclose(et.predict_proba(model, X), estimator.fit(X, NAMES).predict_proba(X))


@pytest.mark.parametrize("estimator", [KNeighborsRegressor(), RidgeClassifier()])
@pytest.mark.parametrize("y", [NAMES, LABELS == 2])
def test_scores_become_probabilities(estimator, y):
    model = et.train(et.from_sklearn(estimator), X, y, seed=0)
    np.testing.assert_allclose(et.predict_proba(model, X).sum(axis=1), 1)
    assert np.mean(et.predict(model, X) == y) > 0.8


def test_a_class_that_a_partition_lacks_keeps_its_column():
    y = np.where(np.arange(150) == 7, "rare", NAMES)
    model = et.crosstrain(X, y, [et.from_sklearn(LogisticRegression(C=0.05))], partitions=3, seed=0)
    assert et.predict_members(model, X).shape[2] == 4
    assert np.mean(et.predict(model, X) == y) > 0.8


def test_the_seed_reaches_the_estimator():
    member = et.from_sklearn(make_pipeline(StandardScaler(), ExtraTreeRegressor(max_depth=3)))
    first, again, other = (et.predict(et.train(member, X[:, :3], X[:, 3], seed=seed), X[:, :3]) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    assert (first != other).any()


def test_weights_are_refused_where_the_estimator_takes_none():
    member = et.from_sklearn(KNeighborsRegressor())
    assert not takes_weights(member)
    with pytest.raises(ValueError, match="cannot honour weights"):
        et.train(member, X[:, :3], X[:, 3], weights=np.arange(1, 151))


def test_a_classifier_refuses_a_regression():
    with pytest.raises(ValueError, match="LogisticRegression only classifies"):
        et.train(et.from_sklearn(LogisticRegression()), X[:, :3], X[:, 3])


@pytest.mark.parametrize(("wrong", "message"), [(Ridge, "Call it"), ("ridge", "register_kind"), (KMeans(), "neither")])
def test_refuses_what_is_no_estimator(wrong, message):
    with pytest.raises(TypeError, match=message):
        et.from_sklearn(wrong)


WEIGHTS = np.linspace(0.1, 1.9, 150)
META_ESTIMATORS = [
    GridSearchCV(Ridge(), {"alpha": [30]}),
    VotingRegressor([("ridge", Ridge(30))]),
    TransformedTargetRegressor(Ridge(30)),
    StackingRegressor([("ridge", Ridge(30))]),
]


@pytest.mark.parametrize("estimator", META_ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_a_meta_estimator_gets_the_weights(estimator):
    own = sklearn.clone(estimator).fit(X[:, :2], X[:, 3], sample_weight=WEIGHTS)
    model = et.train(et.from_sklearn(estimator), X[:, :2], X[:, 3], weights=WEIGHTS)
    np.testing.assert_allclose(et.predict(model, X[:, :2]), own.predict(X[:, :2]))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_weights_are_routed_where_routing_is_on(n_jobs):
    own = Ridge(30).fit(X[:, :2], X[:, 3], WEIGHTS)
    with sklearn.config_context(enable_metadata_routing=True):
        one = et.from_sklearn(make_pipeline(Ridge(30).set_fit_request(sample_weight=True)))
        model = et.train(et.ensemble([one] * 4), X[:, :2], X[:, 3], weights=WEIGHTS, n_jobs=n_jobs)
    np.testing.assert_allclose(et.predict(model, X[:, :2]), own.predict(X[:, :2]))


def test_the_seed_reaches_an_estimators_splitter():
    model = et.from_sklearn(LassoCV(cv=KFold(3, shuffle=True)))
    paths = [et.train(model, X[:, :2], X[:, 3], seed=seed).state["estimator"].mse_path_ for seed in (0, 0, 1)]
    assert np.array_equal(paths[0], paths[1]) and not np.array_equal(paths[0], paths[2])


BY_GROUP = GridSearchCV(Ridge(), {"alpha": [30]}, cv=GroupKFold(3), scoring="neg_mean_absolute_error")
SCALED_RIDGE = make_pipeline(StandardScaler(), Ridge(30))
NEEDING_ROUTES = [
    (BY_GROUP, Ridge(30)),
    (make_pipeline(StandardScaler(), BY_GROUP), SCALED_RIDGE),
    (LassoCV(alphas=[0.1], cv=GroupKFold(3)), LassoCV(alphas=[0.1])),
    (RFECV(Ridge(30), min_features_to_select=2, cv=GroupKFold(3)), Ridge(30)),
    (make_pipeline(StandardScaler(), EntoolRegressor(et.ridge(30, scaling="none"))), SCALED_RIDGE),
]


@pytest.mark.parametrize(("estimator", "equal"), NEEDING_ROUTES)
def test_weights_and_groups_arrive_together(estimator, equal):
    argument = "ridge__sample_weight" if equal is SCALED_RIDGE else "sample_weight"
    own = sklearn.clone(equal).fit(X[:, :2], X[:, 3], **{argument: WEIGHTS})
    model = et.train(et.from_sklearn(estimator), X[:, :2], X[:, 3], weights=WEIGHTS, groups=np.arange(150) % 15)
    np.testing.assert_allclose(et.predict(model, X[:, :2]), own.predict(X[:, :2]), rtol=1e-6)


def test_a_bag_of_entools_estimators_takes_weights_and_groups():
    bag = et.from_sklearn(BaggingRegressor(EntoolRegressor(et.ridge()), 2))
    model = et.train(bag, X[:, :3], X[:, 3], weights=WEIGHTS, groups=np.arange(150) % 15, seed=0)
    assert np.std(et.predict(model, X[:, :3]) - X[:, 3]) < 0.25


@pytest.mark.parametrize("wrapper", [OneVsRestClassifier, TunedThresholdClassifierCV])
def test_weights_reach_what_only_routing_reaches(wrapper):
    own = LogisticRegression().fit(X[:, :2], LABELS == 2, WEIGHTS)
    model = et.train(et.from_sklearn(wrapper(LogisticRegression())), X[:, :2], LABELS == 2, weights=WEIGHTS)
    np.testing.assert_allclose(et.predict_proba(model, X[:, :2]), own.predict_proba(X[:, :2]), atol=1e-6)
    assert not takes_weights(et.from_sklearn(wrapper(KNeighborsClassifier())))
