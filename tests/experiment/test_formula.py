import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdlss_sim import InputError
from hdlss_sim.formulas.evaluation import evaluate, number, parse

VALUES = {"d": 10**12, "n": 20.0, "beta": 0.5, "entries": "signs"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("d ** 2", 1e24),
        ("-2 ** 2 + 7 / 2", -0.5),
        ("1 < n <= 20 and not beta > 1", 1),
        ("n < 3 or entries != 'signs'", 0),
        ("max(1, n, 3) + min(beta, 2) + round(2.6)", 23.5),
        ("0.1 * 3 == 0.3 and not 0.1 * 3 > 0.3 and d + 1 > d", 1),
        ("logit(0.75)", math.log(3)),
        ("cdf(beta(2, 1), beta)", 0.25),
        ("quantile(2 * chi2(2), 0.5)", 4 * math.log(2)),
        ("spike_limit(2, 0.25)", 2.5),
        ("sqrt(n\n + 5)", 5),
        ("1 if n > 30 else 2 if n > 10 else 3", 2),
        ("wishart_center(-1, 2) if beta > 1 else log(n - 19)", 0),
        ("cdf(chi2(2) if n > 5 else normal(), 2)", 1 - math.exp(-1)),
    ],
)
def test_values(text, expected):
    assert number(text, VALUES) == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize(
    "text",
    [
        "x > 0",
        "not x",
        "x or 1",
        "max(x, 1)",
        "x != 1",
        "x ** 0",
        "1 ** x",
        "1 if x else 1",
        "sf(tracy_widom(1), x)",
        "cdf(2 * chi2(3), x)",
        "quantile(normal() + chi2(1), x)",
    ],
)
def test_a_failed_value_stays_failed(text):
    assert np.isnan(evaluate(parse(text).tree, {"x": np.array([np.nan])})).all()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("d^2", r"\*\*"),
        ("0,5 * d", "point"),
        ("N + 1", "Letter case"),
        ("lambda / 2", "reserved"),
        ("2d", "multiply"),
        ("2(n - 1)", "multiply"),
        ("n = 20", "=="),
        ("9**9**9", "not a finite"),
        ("1" + "0" * 400, "beyond the largest"),
        ("d.real", "attribute"),
        ("sqrt(1, 2)", r"sqrt\(x\)"),
        ("sqr(2)", "sqrt"),
        ("n > 1 AND d > 1", "lower case"),
        ("n > 1 && d > 1", "'and'"),
        ("ln(n)", r"log\(x\)"),
        ("log10(n)", r"log\(10\)"),
        ("qnorm(0.95)", "quantile"),
        ("ifelse(n, 1, 2)", "a if condition else b"),
        ("1 if n > 2", "a if condition else b"),
        ("n − 1", "hyphen"),
        ("n²", r"\*\*"),
        ("2 × n", "multiply"),
        ("n ≤ 3", "<="),
        ("|n - 1|", "abs"),
        ("sqrt(n) = 2", "=="),
        ("n // 2", "floor"),
        ("[n, 2]", "one number"),
        ("n # rows", "comment"),
        ("entries + 1", "text"),
        ("wishart_center(n)", r"wishart_center\(n, p"),
        ("(" * 500 + "1" + ")" * 500, "nested"),
        ("-" * 1900 + "1", "nested"),
        ("1+" * 5000 + "1", "longer"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        number(text, VALUES)


WORDS = "n d entries 1 0 2.5 1e308 + - * / ** ( ) ( ) , < == and not ' sqrt( max( cdf( chi2( = . ["
WORDS += " ] [1,2] [] if else sum( median("


@settings(derandomize=True, deadline=None, max_examples=1000)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=9).map(" ".join) | st.text(max_size=12))
def test_fuzz_gives_a_number_or_a_refusal(text):
    try:
        assert math.isfinite(number(text, VALUES))
    except InputError as error:
        assert str(error)
