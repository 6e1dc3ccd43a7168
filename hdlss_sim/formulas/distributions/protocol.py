"""What every law offers, whether it is SciPy's, one of `hdlss_sim.laws`, or a formula's."""

from types import SimpleNamespace
from typing import Any, Protocol

Atoms = tuple[tuple[float, float], ...]


class Distribution(Protocol):
    """A frozen law with SciPy's methods. The cdf includes the atoms, and the pdf does not."""

    @property
    def atoms(self) -> Atoms:
        """The (location, mass) of each point mass."""
        return ()

    @property
    def simulated(self) -> int:
        """The number of draws from which the law is known, or 0 if it is exact."""
        return 0

    def support(self) -> tuple[float, float]: ...
    def cdf(self, x: Any, /) -> Any: ...
    def sf(self, x: Any, /) -> Any: ...
    def pdf(self, x: Any, /) -> Any: ...
    def ppf(self, q: Any, /) -> Any: ...
    def isf(self, q: Any, /) -> Any: ...
    def rvs(self, size: Any = None, random_state: Any = None) -> Any: ...


def as_distribution(law: Any) -> Distribution:
    """The law itself or, for one of SciPy's, its methods with `atoms` and `simulated`."""
    if hasattr(law, "simulated"):
        return law
    offered = {name: getattr(law, name) for name in dir(law) if name[0] != "_"}
    return SimpleNamespace(**{"atoms": (), "simulated": 0} | offered)
