"""Show that no shipped check would pass a claim that is slightly wrong.

    hdlss reproduce --no-report && python scripts/nearby_claims.py results/reproduce

Each true claim is moved up and down by 1%, 3%, 10% and 30% in turn, and judged on the stored
replications, until neither move is `consistent`. A claim of 0, or of a law about 0, is moved by
0.01 and so on. A bound is moved past the cell that comes nearest to it, by that share of the larger
of the two.
"""

import sys
from collections import Counter
from pathlib import Path

import xarray as xr

import hdlss_sim
from hdlss_sim import checks
from hdlss_sim.experiment.loading import shipped_experiments

STEPS = (0.01, 0.03, 0.1, 0.3)
_ABOUT_ZERO = ("normal(", "tracy_widom(", "max(A, B)")


def moved(result: checks.CheckResult, step: float) -> list[str]:
    """The wrong claims at this distance."""
    kind, target = result.check.kind, result.check.target
    if kind in ("at_most", "at_least"):
        sign = 1 if kind == "at_most" else -1
        nearest = max(sign * cell.estimate for cell in result.cells)
        unit = max(abs(nearest), *(abs(cell.target) for cell in result.cells))
        return [repr(sign * (nearest - step * unit))]
    if kind == "law":
        absolute = target.startswith(_ABOUT_ZERO)
    else:
        absolute = all(cell.target == 0 for cell in result.cells)
    forms = (f"({target}) + {s}" if absolute else f"({target}) * {1 + s}" for s in (step, -step))
    return list(forms)


def least_caught(data: xr.Dataset, name: str, *, level_divisor: float = 1) -> float | None:
    """The least step at which no moved claim passes the check `name`; None if there is none."""
    study = hdlss_sim.Experiment.from_json(data.attrs["experiment"]).to_dict()
    own = study["checks"][name]

    def judged(**changes: str) -> checks.CheckResult:
        changed = study | {"checks": {name: own | changes}, "figures": {}, "tables": {}}
        return checks.judge(data, changed, level_divisor=level_divisor)[name]

    true = judged()
    for step in STEPS:
        wrong = (judged(**{true.check.kind: claim}) for claim in moved(true, step))
        if all(result.verdict != "consistent" for result in wrong):
            return step
    return None


def main(folder: Path, names: list[str]) -> int:
    studies = {name: hdlss_sim.load_experiment(name) for name in shipped_experiments()}
    divisor = sum(len(study.checks) for study in studies.values())  # as in the ledger
    steps = Counter[float | None]()
    for name in names or studies:
        data = hdlss_sim.load(folder / name)
        for key, check in studies[name].checks.items():
            if check.expect == "consistent":
                step = least_caught(data, key, level_divisor=divisor)
                steps[step] += 1
                print(
                    f"{name}.{key}:", f"{step:.0%}" if step else "A WRONG CLAIM PASSES", flush=True
                )
    print(
        *(f"{steps[step]} caught at {step:.0%}" for step in STEPS), f"{steps[None]} not", sep=", "
    )
    return int(steps[None] > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
