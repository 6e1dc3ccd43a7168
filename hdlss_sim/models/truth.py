"""A population's eigenvalues or singular values, with their directions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hdlss_sim.errors import InputError
from hdlss_sim.methods.factorization import jacobi_svd
from hdlss_sim.models.noise import Noise

_TIE = 1e-12


class NoDirection(InputError):
    """The population has no such direction, whatever the sample."""


@dataclass(frozen=True)
class Truth:
    """Descending values of the signal, and their directions as columns in signal coordinates.

    The eigenvalues of `noise`, if any, take their places among them.
    """

    values: np.ndarray
    left: np.ndarray
    right: np.ndarray
    noise: Noise | None = None

    @classmethod
    def of_product(cls, a: np.ndarray, b: np.ndarray, noise: Noise | None = None) -> "Truth":
        """From the matrix a b'. Values that are only its rounding errors become 0."""
        product = a @ b.T
        diagonal = np.diagonal(product)
        if np.count_nonzero(product) == np.count_nonzero(diagonal):
            order = np.argsort(-np.abs(diagonal), kind="stable")
            values = np.abs(diagonal)[order]
            left = np.eye(len(a))[:, order]
            right = np.eye(len(b))[:, order] * np.where(diagonal[order] < 0, -1, 1)
        else:
            left, values, right = jacobi_svd(product, ordered=False)
        rounding = np.sum((np.abs(a).T @ np.abs(left)) * (np.abs(b).T @ np.abs(right)), axis=0)
        values = np.where(values > 1e-14 * rounding, values, 0)
        order = np.argsort(-values, kind="stable")
        return cls(values[order], left[:, order], right[:, order], noise)

    @classmethod
    def of_correlations(cls, a: np.ndarray, b: np.ndarray) -> "Truth":
        """The canonical correlations of a z with b z, for white z, and their unit weights."""
        (basis_a, root_a), (basis_b, root_b) = np.linalg.qr(a.T), np.linalg.qr(b.T)
        for factor, root in ((a, root_a), (b, root_b)):
            pivots = np.abs(np.diagonal(root))
            if len(root) < len(factor) or (pivots <= 1e-9 * np.linalg.norm(factor, axis=1)).any():
                raise NoDirection("a side's columns are collinear, so its weights are not unique")
        truth = cls.of_product(basis_a.T, basis_b.T)
        left, right = np.linalg.solve(root_a, truth.left), np.linalg.solve(root_b, truth.right)
        left, right = (weights / np.linalg.norm(weights, axis=0) for weights in (left, right))
        return replace(truth, left=left, right=right)

    def value(self, k: int) -> float:
        return float(self._leading(k)[k - 1])

    def directions(self, numbers: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """The left and right directions with these numbers; refused unless their span is unique."""
        values, places = self._leading(max(numbers) + len(self.values) + 1), []
        for k in numbers:
            if (value := values[k - 1]) == 0:
                raise NoDirection(
                    f"population value {k} is 0, so it has no direction to measure an angle to; "
                    "lower k, or give the model more signal"
                )
            tied, own = (np.flatnonzero(abs(v / value - 1) <= _TIE) for v in (values, self.values))
            if len(own) < len(tied):
                raise NoDirection(
                    f"population value {k} is noise, or is tied with it, so it has no direction to "
                    "measure an angle to; give it a spike of its own"
                )
            if not {*tied + 1} <= {*numbers}:
                raise NoDirection(
                    f"population value {k} is tied with another, so it has no direction of its "
                    f"own; measure the angle to their span, as with onto={(tied + 1).tolist()}"
                )
            places.append(own[k - 1 - tied[0]])
        return self.left[:, places], self.right[:, places]

    def _leading(self, k: int) -> np.ndarray:
        rest = self.noise.variances(0, min(k, self.noise.count)) if self.noise else np.empty(0)
        return np.sort(np.concatenate([self.values, rest, np.zeros(k)]))[::-1][:k]
