"""Directions that separate two classes: the mean difference, and distance-weighted discrimination.

Labels are -1 and +1, and directions point to the +1 class.
"""

import math
from typing import NamedTuple

import numpy as np

from hdlss_sim.errors import InputError
from hdlss_sim.methods.factorization import normalized
from hdlss_sim.methods.inputs import Array, check_number
from hdlss_sim.methods.span import EPSILON, Span, span_of

ClassWeight = str | tuple[float, float] | None


class Hyperplane(NamedTuple):
    """x @ direction + intercept is the signed distance of x from the boundary."""

    direction: Array
    intercept: float


def dwd_direction(x: Array, labels: Array, class_weight: ClassWeight = "balanced") -> Array:
    """The unit normal (d,) of distance-weighted discrimination, with the default penalty."""
    return fit_dwd(x, labels, class_weight=class_weight)[0].direction


def fit_mean_difference(x: Array, labels: Array) -> Hyperplane:
    """The hyperplane that bisects the segment between the class means."""
    positive = _positive_class(labels)
    shifted = x - x[0]
    upper, lower = shifted[positive].mean(axis=0), shifted[~positive].mean(axis=0)
    direction = _unit_difference(upper - lower, np.abs(x).max(axis=0))
    return Hyperplane(direction, -float((x[0] + (upper + lower) / 2) @ direction))


def fit_dwd(
    x: Array, labels: Array, penalty: float | None = None, class_weight: ClassWeight = "balanced"
) -> tuple[Hyperplane, float]:
    """The hyperplane of Marron, Todd and Ahn, and the penalty C that was used.

    Minimises sum(weight (1 / r + C xi)) over |w| <= 1, b and xi >= 0, where
    r = label (x'w + b) + xi. The default C is 100 over the squared median distance between the
    classes. `class_weight` is "balanced", None, or the weights of the classes -1 and +1.
    """
    span = span_of(x, center=True)
    (normal, intercept), used, _ = solve_dwd(span, labels, penalty, class_weight)
    direction = span.expand(normal)
    return Hyperplane(direction, intercept - float(span.mean @ direction)), used


def solve_dwd(
    span: Span, labels: Array, penalty: float | None, class_weight: ClassWeight
) -> tuple[Hyperplane, float, float]:
    """The hyperplane in the span's coordinates, the penalty, and 1 over the mean loss."""
    from hdlss_sim.kernels.dwd import minimize_dwd_loss

    positive = _positive_class(labels)
    scores, n = span.scores, len(positive)
    sides, count = np.where(positive, 1.0, -1.0), int(positive.sum())
    lower, upper = _class_weights(class_weight, n - count, count)
    weights = np.where(positive, upper, lower)
    shares = np.where(positive, 1 / count, 1 / (n - count))
    start = _unit_difference(sides * shares @ scores, span.singular)
    # An outlier drags the mean far from the other rows, whose margins would then lose digits.
    middle = _median(scores)
    scores = (scores - middle) / span.singular[0]
    if penalty is None:
        scale = 10 / (span.singular[0] * _median_distance(scores[positive], scores[~positive]))
    else:
        scale = np.sqrt(check_number(penalty, "penalty", zero=False))
    scores *= scale * span.singular[0]
    design = np.empty((n, span.rank + 1))
    design[:, :-1], design[:, -1] = sides[:, None] * scores, sides
    center = shares @ scores / 2
    point = minimize_dwd_loss(design, weights, np.append(start, -center @ start))
    margins = design @ point
    loss = weights @ (1 / np.maximum(margins, 1) + np.maximum(1 - margins, 0)) / n
    normal, offset = point[:-1], point[-1]
    # If the classes weigh the same, a whole interval can be optimal: take its most central point.
    projections = scores @ normal
    low, high = -1 - projections[~positive].min(), 1 - projections[positive].max()
    if math.isclose(upper * count, lower * (n - count)) and low < high:
        offset = min(max(-center @ normal, low), high)
    length = np.sqrt(normal @ normal)
    hyperplane = Hyperplane(normal / length, float((offset / scale - middle @ normal) / length))
    return hyperplane, float(scale) * float(scale), float(1 / (loss * scale))


def _class_weights(class_weight: ClassWeight, negatives: int, positives: int) -> Array:
    """The weights of a row of class -1 and of class +1, with a mean of 1 over the rows."""
    sizes = np.array([negatives, positives])
    if class_weight is None:
        return np.ones(2)
    if isinstance(class_weight, tuple) and len(class_weight) == 2:
        given = np.array([check_number(w, "Each class_weight", zero=False) for w in class_weight])
        return given * sizes.sum() / (given @ sizes)
    if isinstance(class_weight, str) and class_weight == "balanced":
        return sizes.sum() / (2 * sizes)
    raise InputError(
        f"class_weight must be 'balanced', None or a weight for each class, not {class_weight!r}."
    )


def _positive_class(labels: Array) -> np.ndarray:
    positive, negative = np.equal(labels, 1), np.equal(labels, -1)
    if not (positive.any() and negative.any() and (positive | negative).all()):
        raise InputError("The labels must be -1 and +1, and both classes must be present.")
    return positive


def _unit_difference(difference: Array, size: Array) -> Array:
    if (np.abs(difference) <= 16 * EPSILON * size).all():
        raise InputError("The two classes have the same mean, so no direction separates them.")
    return normalized(difference)


def _median_distance(first: Array, second: Array) -> float:
    """The median distance between rows of size 1 or less; of those apart, if most coincide."""
    lengths = np.vecdot(first, first)[:, None] + np.vecdot(second, second)
    squared = lengths - 2 * first @ second.T
    apart = squared > 1e-13 * lengths + 1e-26
    if 2 * apart.sum() <= apart.size:
        squared = squared[apart]
    return float(_median(np.sqrt(np.abs(squared)).ravel()))


def _median(values: Array) -> Array:
    """As np.median along the rows, whose overhead is a tenth of a small fit."""
    ordered = np.sort(values, axis=0)
    return (ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2
