"""What the estimators share."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from hdlss_sim.errors import InputError
from hdlss_sim.methods.frames import Variables, as_frame, read
from hdlss_sim.methods.inputs import Array
from hdlss_sim.methods.labels import check_rows


class Estimator(BaseEstimator):
    """Reads X by our rules for labels and categories, and scikit-learn's for everything else."""

    @property
    def variables_(self) -> pd.Index:
        """The names of X's variables, with one for each level of a column of categories."""
        return self._columns.variables

    def _training_data(self, X: ArrayLike) -> Variables:
        x = read(self._checked(X, reset=True), "X")
        if len(x.values) < 2:
            raise InputError("X has 1 sample, but a fit needs at least 2 rows.")
        self._columns = x.columns
        return x

    def _new_data(self, X: ArrayLike) -> Variables:
        check_is_fitted(self)
        return read(self._checked(X, reset=False), "X", like=self._columns)

    def _checked(self, X: Any, *, reset: bool) -> Any:
        """X itself, once scikit-learn has checked its shape and noted or compared its names."""
        try:
            plain = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size
            if not plain and (as_frame(X) is None or np.ndim(X) != 2):
                check_array(X, dtype=None, ensure_all_finite=False)
            validate_data(self, X, reset=reset, skip_check_array=True)
        except ValueError as error:
            raise InputError(str(error)) from None
        return X

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags


def required(y: ArrayLike | None) -> ArrayLike:
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    return y


def row_weights(sample_weight: ArrayLike | None, *others: Any) -> Array | None:
    """The weights of the rows in a score, after checking that all arguments have the same rows."""
    weights = [] if sample_weight is None else [read(sample_weight, "sample_weight", groups=False)]
    check_rows(*others, *weights)
    return weights[0].values.ravel() if weights else None


class Projection(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """An estimator that projects centred data on its directions."""

    mean_: Array
    directions_: Array

    def transform(self, X: ArrayLike) -> Array:
        """The scores (n, k) on the directions."""
        return (self._new_data(X).values - self.mean_) @ self.directions_

    def _given_scores(self, X: ArrayLike) -> Array:
        """Scores as `transform` gives them, for `inverse_transform`."""
        check_is_fitted(self)
        scores, names = read(X, "X", groups=False), self.get_feature_names_out()
        if scores.columns.width != len(names):
            raise InputError(f"X needs a column for each of the {len(names)} components.")
        if set(scores.columns.names) == set(names):
            return scores.values[:, scores.columns.names.get_indexer(names)]
        return scores.values

    @property
    def _n_features_out(self) -> int:
        return self.directions_.shape[1]
