import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

from hdlss_sim import methods


@pytest.fixture
def x(draw):
    return pd.DataFrame(draw(20, 30) + 4).add_prefix("gene")


def explained(block, scores):
    fitted = LinearRegression().fit(scores, block).predict(scores)
    return r2_score(block, fitted, multioutput="variance_weighted")


def test_regression_summaries_match_scikit_learn(x, draw):
    y = x.gene3 + 0.1 * draw(20, 1)[:, 0]
    pcr = methods.ContinuumRegression(1, 3).fit(x, y)
    assert_allclose(pcr.explained_variance(x, y)["x"], PCA(3).fit(x).explained_variance_ratio_)

    model, pls = methods.ContinuumRegression(0.5, 3).fit(x, y), PLSRegression(3, scale=False)
    sums = pls.fit(x, y).y_loadings_[0] ** 2 * (pls.x_scores_**2).sum(axis=0)
    assert_allclose(model.explained_variance(x, y)["y"], sums / (20 * y.var(ddof=0)))
    importance = model.variable_importance(x, y)
    assert_allclose(importance, np.sqrt(30 * pls.x_weights_**2 @ sums / sums.sum()))
    loadings = model.structure_loadings(x)
    assert_allclose(loadings[2], x.corrwith(pd.Series(model.transform(x)[:, 1])))
    assert list(importance.index) == list(loadings.index) == list(x)


@pytest.mark.parametrize(
    "model",
    [
        methods.MaximumCovariance(),
        methods.RidgeCanonicalCorrelation(),
        methods.KernelCanonicalCorrelation(),
    ],
    ids=repr,
)
def test_two_block_summaries_match_regressions_on_the_scores(x, draw, model):
    y = pd.DataFrame(draw(20, 5)).add_prefix("lipid").assign(constant=1.0)
    u, v = model.fit(x, y).transform(x, y)
    table = model.explained_variance(x, y).cumsum()
    for k in 1, 2:
        pairs = (x, u), (y, v), (x, v), (y, u)
        assert_allclose(table.loc[k], [explained(block, scores[:, :k]) for block, scores in pairs])
    loadings = model.structure_loadings(x, y)[1]
    assert_allclose(loadings.loc["lipid3", 2], np.corrcoef(y.lipid3, v[:, 1])[0, 1])
    assert not loadings.loc["constant"].any()


def test_importance_weighs_each_pair_by_what_it_explains_of_the_other_block(x, draw):
    y = draw(20, 5)
    model = methods.MaximumCovariance().fit(x, y)
    table, (first, second) = model.explained_variance(x, y), model.variable_importance(x, y)
    assert_allclose(first**2, 30 * np.average(model.x_directions_**2, 1, table.y_by_x))
    assert_allclose(second**2, 5 * np.average(model.y_directions_**2, 1, table.x_by_y))
