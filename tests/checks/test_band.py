import numpy as np
import pytest
from scipy import special, stats

from hdlss_sim.checks.band import band, exact_hazard, local_level, probability_band
from hdlss_sim.errors import InputError
from hdlss_sim.formulas.distributions.building import law_from
from hdlss_sim.formulas.evaluation import parse


def test_two_values_match_the_closed_form():
    # The ordered pair is uniform on a triangle: the band is a rectangle less a corner.
    (a, c), (b, d) = probability_band(2)
    assert 2 * ((b - a) * (d - c) - (b - c) ** 2 / 2) == pytest.approx(0.95, abs=1e-9)
    assert local_level(1) == pytest.approx(0.05)


@pytest.mark.parametrize("count", [3, 8, 15])
def test_coverage_matches_stecks_determinant(count):
    lower, upper = probability_band(count, coverage=0.9)
    i, j = np.indices((count, count))
    order = np.maximum(j - i + 1, 0)
    terms = np.maximum(upper[i] - lower[j], 0) ** order / special.factorial(order)
    chance = special.factorial(count) * np.linalg.det(np.where(j - i >= -1, terms, 0))
    assert chance == pytest.approx(0.9, abs=1e-7)


def test_a_correct_sample_stays_inside_95_times_in_100():
    lower, upper = band(stats.chi2(19), 500)
    samples = np.sort(np.random.default_rng(1).chisquare(19, (8000, 500)))
    inside = ((lower <= samples) & (samples <= upper)).all(axis=1).mean()
    assert abs(inside - 0.95) < 4 * np.sqrt(0.95 * 0.05 / 8000)


def test_the_continuation_matches_the_exact_recursion():
    assert np.exp(-exact_hazard(40_000, local_level(40_000))) == pytest.approx(0.95, abs=1e-5)
    assert local_level(10**8) < local_level(10_001) < local_level(10_000)


def test_chosen_ranks_are_those_of_the_whole_band():
    whole, some = probability_band(300), probability_band(300, [1, 17, 300])
    np.testing.assert_allclose(np.array(whole)[:, [0, 16, 299]], some, rtol=1e-12)


def test_the_band_allows_for_a_simulated_law():
    tree, rng, trials = parse("normal() + normal(1)").tree, np.random.default_rng(2), 300
    inside = np.zeros(2)
    for seed in range(trials):
        law = law_from(tree, {}, replications=1, seed=seed)  # only twice the sample's size
        sample = np.sort(rng.normal(1, np.sqrt(2), 5000))[::50]
        ranks = np.arange(1, 5001, 50)
        bands = band(law, 5000, ranks), law.ppf(probability_band(5000, ranks))
        inside += [((lower <= sample) & (sample <= upper)).all() for lower, upper in bands]
    bound = 0.95 - 3 * np.sqrt(0.95 * 0.05 / trials)
    assert inside[0] / trials > bound > inside[1] / trials


@pytest.mark.parametrize(("count", "options"), [(0, {}), (5, {"coverage": 1}), (5, {"ranks": [6]})])
def test_an_impossible_band_is_refused(count, options):
    with pytest.raises(InputError):
        probability_band(count, **options)
