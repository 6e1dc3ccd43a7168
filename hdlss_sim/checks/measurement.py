"""How far one sample is from a claim, and whether the sample could have shown a departure."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from hdlss_sim.errors import InputError

Finding = Literal["agrees", "disagrees", "unresolved"]

DEFAULT_SHARE = 0.05  # of the replications, that `tends_to` allows beyond `within`
SHARE_RESOLUTION = 0.1  # for a law or a probability
SPREAD_RESOLUTION = 0.25  # for a mean or a median, as a part of the value's spread
ROUNDING = 1e-12
_MARGIN = 1.5  # on the replications asked for, since a noise floor is itself an estimate


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """How far one sample is from a claim. Its numbers are NaN when no replication succeeded.

    Attributes:
        replications, failed: how many gave a finite value, and how many did not.
        distance, error: the distance from the claim, and its standard error or a bound on that.
        lower, upper: the distance's 95% confidence interval; `upper` may be infinite.
        noise_floor: the distance that sampling alone stays under 95% of the time.
        tolerance: the distance that still counts as agreement.
        allowance: the further distance that is allowed for the outliers of a spectrum, or for
            a simulated law inside a formula.
        p_value: of the hypothesis that the distance is at most those two together.
        estimate, target: the value's mean or median, and what is claimed of it; NaN for a law.
        method: the name of the test.
        simulated: the number of draws behind a simulated law, or 0.
        obstacle: why the sample could not have shown a departure, and what would mend that, in a
            sentence. It is empty if the sample could.
    """

    replications: int
    tolerance: float
    failed: int = 0
    distance: float = math.nan
    error: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    noise_floor: float = math.nan
    allowance: float = 0.0
    p_value: float = math.nan
    estimate: float = math.nan
    target: float = math.nan
    method: str = ""
    simulated: int = 0
    obstacle: str = ""

    def finding_at(self, level: float) -> Finding:
        """To agree takes more than passing the test: the test must have been able to fail."""
        if self.p_value <= level:
            return "disagrees"
        return "unresolved" if self.obstacle or not self.replications else "agrees"


def too_noisy(
    count: int, floor: float, resolution: float, floor_with: Callable[[int], float] | None = None
) -> str:
    """The obstacle of a noise floor above the resolution, or "" if it is not above.

    `floor_with` gives the floor at other counts; by default it falls as their square root.
    """
    if floor <= resolution:
        return ""
    if not (math.isfinite(floor) and resolution > 0):
        return f"A sample of {count:,} is too small to bound the distance; add replications."
    needed = count * (floor / resolution) ** 2
    if floor_with is not None:
        needed = count
        while needed < 1e12 and floor_with(math.ceil(needed)) > resolution:
            needed *= 1.05
    return (
        f"The noise floor of {floor:.2g} is above the resolution of {resolution:.2g}; "
        f"about {rounded_up(_MARGIN * needed)} replications would decide it."
    )


def rounded_up(count: float) -> str:
    """A count of replications, to two figures."""
    if not count < 1e10:
        return "1e10 or more"
    unit = 10 ** max(len(str(math.ceil(count))) - 2, 0)
    return f"{math.ceil(count / unit) * unit:,}"


def require_size(value: float, *, share: bool = False) -> None:
    if not value >= 0:
        raise InputError(f"must be 0 or more, not {value:g}")
    if share and value >= 1:
        raise InputError(f"must be below 1, not {value:g}: this distance is never more than 1")
