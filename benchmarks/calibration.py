"""How often checks go wrong, over many independent studies. Prints the tables of docs/verdicts.md.

Run `python -m benchmarks.calibration`, or name some of: level, band, means, verdicts.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import stats

import hdlss_sim
from hdlss_sim import checks
from hdlss_sim.checks.band import band
from hdlss_sim.checks.judging.values import experiment_of
from hdlss_sim.checks.results import VERDICTS, CheckResult
from hdlss_sim.formulas.distributions.building import law_from
from hdlss_sim.formulas.evaluation import parse

SEED = 1
LEVELS = (0.05, 1e-3, 1e-5)
TO_1E12 = {"d": [1e2, 1e4, 1e6, 1e8, 1e10, 1e12]}
DECADES = {"d": [10.0**power for power in range(2, 13)]}
Line = tuple[object, ...]


def studies(
    count: int, replications: int, model: dict, sweep: dict, record: str, **check: Any
) -> Iterator[CheckResult]:
    """One long run, cut into `count` studies. Each simulates its law from a seed of its own."""
    study = {
        "seed": SEED,
        "replications": count * replications,
        "model": model,
        "sweep": sweep,
        "record": {"x": record},
        "checks": {"claim": {"value": "x"} | check},
    }
    data = hdlss_sim.run(study, jobs=1)
    experiment = experiment_of(data)
    for seed in range(count):
        part = data.isel(replication=slice(seed * replications, (seed + 1) * replications))
        yield checks.judge(part, experiment.model_copy(update={"seed": seed}))["claim"]


def level() -> Iterator[Line]:
    yield "True law, 50 cells of 100 replications", "Studies", *(f"level {it:g}" for it in LEVELS)
    model = {"kind": "covariance", "n": 5, "d": 1, "spikes": ["s"]}
    for law in ("chi2(5)", "chi2(4) + normal() ** 2"):
        found = studies(10_000, 100, model, {"s": [*range(1, 51)]}, "5 * trace() / s", law=law)
        least = np.array([50 * min(cell.p_value for cell in it.cells) for it in found])
        yield f"`{law}`", len(least), *(int(np.sum(least <= it)) for it in LEVELS)


def bands() -> Iterator[Line]:
    yield "Law", "Sample size", "Samples", "Inside the 95% band"
    rng = np.random.default_rng(SEED)
    for text, size, count in (
        ("chi2(19)", 20, 200_000),
        ("chi2(19)", 500, 200_000),
        ("chi2(19)", 100_000, 4000),
        ("chi2(18) + normal() ** 2", 500, 4000),
    ):
        inside = 0
        for seed in range(count):
            if not seed or "+" in text:
                law = law_from(parse(text).tree, {}, replications=size, seed=seed)
                lower, upper = band(law, size)
            x = np.sort(rng.chisquare(19, size))
            inside += bool(np.all((lower <= x) & (x <= upper)))
        share = inside / count
        yield f"`{text}`", size, count, f"{share:.2%} ({np.sqrt(share * (1 - share) / count):.2%})"


def means() -> Iterator[Line]:
    yield "Values", "Replications", *(f"level {it:g}" for it in LEVELS)
    rng, count = np.random.default_rng(SEED), 200_000
    for name, law in {
        "normal": stats.norm(),
        "chi2(1)": stats.chi2(1),
        "lognormal": stats.lognorm(1),
        "square of chi2(1)": stats.gengamma(0.5, 0.5),
    }.items():
        for size in (20, 200):
            samples, mean = law.rvs((count, size), random_state=rng), law.mean()
            ours = np.array([checks.check_mean(x, mean).p_value for x in samples])
            plain = stats.ttest_1samp(samples, mean, axis=1).pvalue
            yield (
                name,
                size,
                *(f"{np.sum(ours <= it):,} ({np.sum(plain <= it):,})" for it in LEVELS),
            )


def verdicts() -> Iterator[Line]:
    def spiked(alpha: float, beta: float) -> dict:
        return {"kind": "spiked_cross_covariance", "n": 20, "alpha": alpha, "beta": beta}

    def white(n: int, d: float) -> dict:
        return {"kind": "covariance", "n": n, "d": d}

    along = {"as": "d"}
    scaled = "2 * d ** (-alpha * abs(1 - beta)) * singular_value(1) / population_singular_value(1)"
    printed = along | {"law": "chi2(n - 1) / n"}
    corrected = along | {"law": "abs(normal()) * sqrt(chi2(n - 1)) / n"}
    spherical = {"kind": "spherical_cross_covariance", "n": 20}
    to_one = along | {"tends_to": 1, "within": 0.05}
    to_zero = along | {"tends_to": 0, "within": 0.05}
    roots = {"kind": "double_wishart", "p": 30, "q": 80, "n": 100}
    limit = {"law": "marchenko_pastur(d / n)"}
    # fmt: off
    cases = {
        "False: chi2(19), scale 5% off":
            (10_000, white(19, 1), {}, "1.05 * n * trace()", {"law": "chi2(19)"}),
        "False: Theorem 4.3.1(ii), alpha 1, beta 0.95, d = 1e4, 1e5, 1e6":
            (500, spiked(1, 0.95), {"d": [1e4, 1e5, 1e6]}, scaled, printed),
        "False: the same, d to 1e12": (500, spiked(1, 0.95), TO_1E12, scaled, printed),
        "False: the same, beta 0.6": (500, spiked(1, 0.6), DECADES, scaled, printed),
        "True: its correction, beta 0.6": (500, spiked(1, 0.6), TO_1E12, scaled, corrected),
        "True: its correction, beta 0.95": (500, spiked(1, 0.95), TO_1E12, scaled, corrected),
        "False: Theorem 4.3.7(ii), d = 50, 500, 5000":
            (2000, spherical, {"d": [50, 500, 5000]}, "singular_value(1) / sqrt(d)",
             along | {"law": "sqrt(chi2(n - 1) / n)"}),
        "False: Corollary 4.3.6, alpha 1, beta 0.6":
            (500, spiked(1, 0.6), TO_1E12, "singular_value(1) / corner()", to_one),
        "True: cos tends to 0, alpha 0.4, beta 1":
            (500, spiked(0.4, 1), TO_1E12, "cos_u(1)", to_zero),
        "True: the same, few replications": (20, spiked(0.4, 1), DECADES, "cos_u(1)", to_zero),
        "True: Marchenko-Pastur, n 50, d 100": (20, white(50, 100), {}, "spectrum()", limit),
        "True: the same, d 1e12": (20, white(50, 1e12), {}, "spectrum()", limit),
        "False: n 50, d 100, eigenvalues 10% too large":
            (20, white(50, 100), {}, "1.1 * spectrum()", limit),
        "True: Wachter, p 30, q 80, n 100":
            (20, roots, {}, "spectrum()", {"law": "wachter(p, q, n)"}),
        "True: pairwise distances, n 20, d 1e8":
            (20, white(20, 1e8), {}, "distances() - sqrt(2 * d)", {"law": "normal()"}),
    }
    # fmt: on
    yield "Claim", "Replications", *VERDICTS
    for name, (replications, model, sweep, record, check) in cases.items():
        found = Counter(
            it.verdict for it in studies(200, replications, model, sweep, record, **check)
        )
        yield name, replications, *(found[verdict] for verdict in VERDICTS)


TABLES = {"level": level, "band": bands, "means": means, "verdicts": verdicts}


def main(names: list[str]) -> None:
    for name in names or TABLES:
        for place, line in enumerate(TABLES[name]()):
            print("|", " | ".join(f"{it:,}" if type(it) is int else str(it) for it in line), "|")
            if not place:
                print("|---" * len(line) + "|", flush=True)
        print(flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
