"""The samplers, and the fixed rule that chooses the cheapest exact one."""

from hdlss_sim.errors import InputError
from hdlss_sim.models.population import Population
from hdlss_sim.models.samplers.bartlett import BartlettSampler
from hdlss_sim.models.samplers.bidiagonal import BidiagonalSampler
from hdlss_sim.models.samplers.full import FullSampler
from hdlss_sim.models.samplers.sampler import BuiltInSampler, Need, Needs, Sampler, merged
from hdlss_sim.models.samplers.streamed import StreamedSampler

__all__ = ["SAMPLERS", "Need", "Needs", "Sampler", "choose_sampler", "merged"]

# Each of these is cheaper than the later ones wherever it applies.
_WHOLE = (BidiagonalSampler, BartlettSampler, StreamedSampler, FullSampler)
SAMPLERS: dict[str, type[BuiltInSampler]] = {sampler.name: sampler for sampler in _WHOLE}

_WANTED = {
    Need.SIGNAL: "the signal columns",
    Need.TRACE: "the trace",
    Need.EIGENVALUE: "eigenvalues",
    Need.SINGULAR_VALUE: "singular values",
    Need.ROOT: "canonical roots",
    Need.PRINCIPAL: "principal components",
    Need.CROSS: "singular vectors",
    Need.CANONICAL: "canonical weights",
    Need.EIGENVALUES: "all the eigenvalues",
    Need.ROOTS: "all the roots",
    Need.SMALLEST_EIGENVALUE: "the smallest eigenvalue",
    Need.SMALLEST_ROOT: "the smallest root",
    Need.SMALL: "the whole sample, reduced",
    Need.LEVELS: "the noise of each variance apart",
    Need.FULL: "the full data",
}


def choose_sampler(population: Population, needs: Needs, name: str = "auto") -> BuiltInSampler:
    """The sampler of this name, or the cheapest that serves. Only the sizes decide, not a clock."""
    if name == "auto":
        return next(s for s in (kind(population, needs) for kind in _WHOLE) if not _refusal(s))
    sampler = SAMPLERS[name](population, needs)
    if reason := _refusal(sampler):
        raise InputError(f'sampler: the {name} sampler {reason}; use sampler = "auto"')
    return sampler


def _refusal(sampler: BuiltInSampler) -> str:
    if missing := sampler.needs.keys() - sampler.offers:
        lacking = next(text for need, text in _WANTED.items() if need in missing)
        return f"does not give {lacking}, which a record needs"
    return sampler.obstacle and f"needs {sampler.obstacle}"
