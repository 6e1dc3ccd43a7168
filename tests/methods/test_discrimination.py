import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize, minimize_scalar
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestCentroid
from sklearn.utils.class_weight import compute_sample_weight

from hdlss_sim.errors import InputError
from hdlss_sim.methods import DistanceWeightedDiscrimination, MeanDifference
from hdlss_sim.methods.discrimination import dwd_direction, fit_mean_difference


def two_classes(rng, positive, negative, d, gap):
    labels = np.repeat([1.0, -1], [positive, negative])
    x = rng.standard_normal((len(labels), d))
    x[:, 0] += gap * labels
    return x, labels


def test_mean_difference_is_the_nearest_centroid_rule(rng):
    x, labels = two_classes(rng, 7, 12, 30, 1)
    names, new = np.where(labels > 0, "treated", "control"), rng.standard_normal((200, 30))
    model = MeanDifference().fit(x, names)
    assert (model.predict(new) == NearestCentroid().fit(x, names).predict(new)).all()
    difference = x[:7].mean(axis=0) - x[7:].mean(axis=0)
    direction = fit_mean_difference(x, labels).direction
    assert_allclose(direction, difference / np.linalg.norm(difference))


@pytest.mark.parametrize("design", [(5, 5, 14, 1), (4, 9, 14, 0), (12, 8, 2, 0.5), (9, 9, 3, 3)])
@pytest.mark.parametrize("penalty", [None, 4.0])
@pytest.mark.parametrize("class_weight", [None, "balanced", {1: 3, -1: 0.5}], ids=str)
def test_dwd_solves_the_problem_with_explicit_slacks(rng, design, penalty, class_weight):
    x, labels = two_classes(rng, *design)
    n, d = x.shape
    model = DistanceWeightedDiscrimination(penalty, class_weight=class_weight).fit(x, labels)
    w = compute_sample_weight(class_weight, labels)
    c = penalty or 100 / np.median(cdist(x[labels > 0], x[labels < 0])) ** 2
    assert_allclose(model.penalty_, c)

    # The variables are w, b and the distances r; the slacks are r minus the margins.
    slack = np.column_stack([-labels[:, None] * x, -labels, np.eye(n)])
    rival = minimize(
        lambda z: w @ (1 / z[-n:] + c * slack @ z),
        np.concatenate([np.zeros(d + 1), np.ones(n)]),
        jac=lambda z: c * w @ slack - np.pad(w * z[-n:] ** -2, (d + 1, 0)),
        method="SLSQP",
        bounds=[(None, None)] * (d + 1) + [(1e-3, None)] * n,
        constraints=[
            {"type": "ineq", "fun": lambda z: slack @ z, "jac": lambda z: slack},
            {"type": "ineq", "fun": lambda z: 1 - z[:d] @ z[:d]},
        ],
        options={"ftol": 1e-13, "maxiter": 1000},
    ).x

    def loss(margins):
        distances = np.maximum(margins, c**-0.5)
        return w @ (1 / distances + c * (distances - margins))

    # The estimator reports a unit normal, whereas the optimal w may be shorter.
    unit = labels * model.decision_function(x)
    shorter = minimize_scalar(lambda s: loss(s * unit), bounds=(0, 1), options={"xatol": 1e-12})
    theirs = labels * (x @ rival[:d] + rival[d]) / max(np.linalg.norm(rival[:d]), 1)
    assert -1e-12 < loss(theirs) / min(shorter.fun, loss(unit)) - 1 < 1e-7


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(1, 15), st.integers(1, 15), st.integers(0, 9), st.sampled_from([0, 1, 4]))
def test_dwd_ignores_rotations_and_swaps_with_the_labels(positive, negative, decades, gap):
    rng = np.random.default_rng([positive, negative, decades])
    x, labels = two_classes(rng, positive, negative, 20, gap)
    x[:, 0] *= 10.0**decades
    direction = dwd_direction(x, labels)
    rotation = np.eye(20)
    rotation[1:, 1:] = np.linalg.qr(rng.standard_normal((19, 19)))[0]
    assert_allclose(-rotation @ dwd_direction(x @ rotation, -labels), direction, atol=1e-6)
    scores = x @ direction
    assert scores[labels > 0].mean() > scores[labels < 0].mean()


@pytest.mark.parametrize("kind", ["binary", "outlier"])
def test_dwd_is_unique_on_awkward_data(rng, kind):
    """Sparse binary rows coincide and leave the loss flat; an outlier swamps the mean."""
    labels = np.repeat([1.0, -1], [7, 11])
    for x in rng.standard_normal((60, 18, 3)):
        x[0] = 1e7 * abs(x[0])
        if kind == "binary":
            x = 1.0 * (x > 1)
        assert_allclose(
            dwd_direction(x[::-1, ::-1], labels[::-1])[::-1], dwd_direction(x, labels), atol=1e-4
        )


def test_dwd_handles_a_binary_variable_with_a_small_penalty():
    x, labels = np.array([[1.0], [1], [0], [0], [0], [0]]), np.array([1, -1, -1, -1, -1, -1])
    model = DistanceWeightedDiscrimination(0.01, class_weight=None).fit(x, labels)

    def loss(b):
        margins = labels * (x[:, 0] + b)
        distances = np.maximum(margins, 10)
        return (1 / distances + 0.01 * (distances - margins)).sum()

    assert_allclose(model.direction_, 1)
    assert_allclose(model.intercept_, minimize_scalar(loss, (-30, -20)).x, rtol=1e-6)


def test_dwd_recognises_the_smaller_class_by_default(rng):
    x, labels = two_classes(rng, 8, 32, 1000, 5.5)
    new = two_classes(rng, 300, 0, 1000, 5.5)[0]
    weighted = DistanceWeightedDiscrimination().fit(x, labels)
    alike = DistanceWeightedDiscrimination(class_weight=None).fit(x, labels)
    assert (alike.predict(new) == 1).mean() < 0.3 < 0.6 < (weighted.predict(new) == 1).mean()


def test_weights_change_nothing_for_equal_classes(rng):
    x, labels = two_classes(rng, 7, 7, 30, 1)
    assert (dwd_direction(x, labels) == dwd_direction(x, labels, None)).all()


@pytest.mark.parametrize("negatives", [8, 21])
def test_a_small_penalty_gives_the_mean_difference(rng, negatives):
    x, labels = two_classes(rng, 8, negatives, 30, 1)
    model = DistanceWeightedDiscrimination(1e-4).fit(x, labels)
    expected = MeanDifference().fit(x, labels).decision_function(x)
    assert_allclose(model.decision_function(x), expected, atol=1e-9)


@pytest.mark.parametrize("model", [MeanDifference(), DistanceWeightedDiscrimination()])
def test_refusals(rng, model):
    x = rng.standard_normal((6, 4))
    with pytest.raises(InputError, match="exactly two classes"):
        model.fit(x, [0, 0, 1, 1, 2, 2])
    with pytest.raises(InputError, match="missing label"):
        model.fit(x, ["treated", np.nan] * 3)
    with pytest.raises(InputError, match="same mean"):
        model.fit(np.vstack([x, x[::-1]]), np.repeat([0, 1], 6))
    with pytest.raises(InputError, match="-1 and"):
        dwd_direction(x, np.repeat([0, 1], 3))
