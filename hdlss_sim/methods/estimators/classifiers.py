"""Linear classifiers for two classes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target

from hdlss_sim.errors import InputError
from hdlss_sim.methods.discrimination import ClassWeight, Hyperplane, fit_dwd, fit_mean_difference
from hdlss_sim.methods.estimators.base import Estimator
from hdlss_sim.methods.inputs import Array, as_groups


class _TwoClassModel(ClassifierMixin, Estimator, ABC):
    @abstractmethod
    def _hyperplane(self, x: Array, labels: Array) -> Hyperplane: ...

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to X (n, d) and labels y (n,) of two classes."""
        x, labels = self._training_data(X, y)
        # In a list of strings, NumPy would turn NaN into a class called "nan".
        _, levels = as_groups(y if isinstance(y, list | tuple) else labels, "y")
        if len(levels) != 2:
            raise InputError(
                f"Only binary classification is supported, but y is {type_of_target(labels)} with "
                f"{len(levels)} class(es). Give the rows of exactly two classes."
            )
        self.classes_ = np.unique(labels)
        sides = np.where(labels == self.classes_[1], 1.0, -1.0)
        self.direction_, intercept = self._hyperplane(x, sides)
        self.coef_, self.intercept_ = self.direction_[None], np.array([intercept])
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """Signed distances (n,) from the boundary; positive on the side of `classes_[1]`."""
        return self._new_data(X) @ self.direction_ + self.intercept_

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The predicted labels (n,)."""
        sides = (self.decision_function(X) > 0).astype(int)
        return self.classes_[sides]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class MeanDifference(_TwoClassModel):
    """The centroid classifier: its direction joins the two class means.

    Attributes
    ----------
    direction_ (d,) : the unit normal, pointing to `classes_[1]`.
    coef_ (1, d), intercept_ (1,) : the same normal and its offset, in the data's own units.
    """

    def _hyperplane(self, x: Array, labels: Array) -> Hyperplane:
        return fit_mean_difference(x, labels)


class DistanceWeightedDiscrimination(_TwoClassModel):
    """The hyperplane that minimises the sum of reciprocal distances (Marron, Todd and Ahn).

    Parameters
    ----------
    penalty : the price C of a unit of slack. By default 100 over the squared median distance
        between the classes, which makes the fit independent of the unit.

    Attributes
    ----------
    penalty_ : the penalty used. The rest is as in MeanDifference.
    """

    def __init__(
        self, penalty: float | None = None, *, class_weight: str | Mapping | None = "balanced"
    ) -> None:
        self.penalty = penalty
        self.class_weight = class_weight

    def _hyperplane(self, x: Array, labels: Array) -> Hyperplane:
        hyperplane, self.penalty_ = fit_dwd(x, labels, self.penalty, self._weights(self.classes_))
        return hyperplane

    def _weights(self, classes: np.ndarray) -> ClassWeight:
        if not isinstance(self.class_weight, Mapping):
            return self.class_weight
        first, second = names = classes.tolist()
        if unknown := [label for label in self.class_weight if label not in names]:
            raise InputError(f"class_weight names {unknown[0]!r}, but the classes are {names}.")
        return self.class_weight.get(first, 1), self.class_weight.get(second, 1)
