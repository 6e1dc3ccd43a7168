import io

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.testing import assert_allclose

from hdlss_sim import methods
from hdlss_sim.errors import InputError

LOADINGS = pd.DataFrame(
    {"OLS": [0.9, 0.5, 0.1, -0.7], "PLS": [0.1, 0.2, 0.3, 0.4], "DWD": [0.8, 0.1, -0.6, 0.2]},
    index=list("abcd"),
)


@pytest.fixture
def ax():
    return Figure().subplots()


def heights(lines):
    return [segment[:, 1].tolist() for segment in lines.get_segments()]


def test_rank_tracks_follow_the_leading_variables(ax):
    methods.plot_rank_tracking(LOADINGS, count=2, ax=ax)
    methods.plot_rank_tracking(LOADINGS, count=1, end="bottom", by="DWD", ax=ax)
    assert [heights(lines) for lines in ax.collections] == [[[1, 4, 1], [2, 3, 3]], [[2, 3, 1]]]


def test_loading_tracks_mark_each_top_list_and_the_overlap(ax):
    methods.plot_loading_tracking(LOADINGS, top=["OLS", "DWD"], count=2, highlight="b", ax=ax)
    expected = [LOADINGS.loc[list(rows)].to_numpy().tolist() for rows in ("abcd", *"dcab")]
    assert [heights(lines) for lines in ax.collections] == expected


def test_the_scatter_marks_the_same_lists(ax):
    methods.plot_loading_scatter(LOADINGS, "OLS", "DWD", count=2, ax=ax)
    marked = [points.get_offsets().tolist() for points in ax.collections[1:]]
    assert marked == [[[-0.7, 0.2]], [[0.1, -0.6]], [[0.9, 0.8]]]


def test_projections_match_variables_by_name(ax, draw):
    x = pd.DataFrame(draw(9, 4) + 5, columns=list("dcba"))
    axes = methods.plot_projections(x, LOADINGS, ax=ax)
    scores = (x - x.mean()) @ (LOADINGS / np.linalg.norm(LOADINGS, axis=0))
    assert_allclose(axes[2, 0].collections[0].get_offsets(), scores[["OLS", "DWD"]])


def test_projections_take_twenty_groups_or_a_continuous_colour(draw):
    x = draw(40, 4)

    def shades(colors):
        axes = methods.plot_projections(x, np.ones(4), colors=colors, ax=Figure().subplots())
        return axes[0, 0].collections[0].get_facecolors(), axes[0, 0].get_legend()

    colors, legend = shades(np.arange(40) % 20)
    assert len(np.unique(colors, axis=0)) == len(legend.get_texts()) == 20
    colors, legend = shades(x[:, 0])
    assert legend is None
    assert_allclose(colors, mpl.colormaps["viridis"]((x[:, 0] - x[:, 0].min()) / np.ptp(x[:, 0])))
    with pytest.raises(InputError, match="21 groups"):
        shades(pd.Categorical(np.arange(40) % 21))


def test_the_error_plot_has_a_line_for_each_alpha_and_marks_the_choice(ax, draw):
    x = draw(15, 20)
    model = methods.ContinuumRegressionCV([1, 0.5], 4).fit(x, x[:, 2])
    *lines, chosen = methods.plot_cross_validation(model, ax=ax).lines
    assert_allclose([line.get_ydata() for line in lines], model.rmsep_)
    assert_allclose(chosen.get_xydata(), [[model.n_components_, model.rmsep_.min()]])


def test_the_heat_map_clusters_rows_with_their_labels(ax, draw):
    groups = np.arange(10) % 2
    x = 0.01 * draw(10, 30, 0) + np.outer(groups, np.arange(30) < 8)
    methods.plot_heat_map(x, labels=groups, max_variables=8, ax=ax)
    shown = np.array([int(label.get_text()) for label in ax.get_yticklabels()])
    assert abs(np.diff(shown)).sum() == 1
    assert_allclose(ax.images[0].get_array(), np.outer(shown - 0.5, np.ones(8)), atol=0.06)


def test_labels_stay_plain_text_and_settings_stay_put(draw):
    odd = r"_$\frac$"
    table = LOADINGS.rename(columns={"OLS": odd}, index={"a": odd})
    plt.close(plt.figure())  # Matplotlib picks its back end at the first figure
    before = dict(mpl.rcParams)
    for ax in [
        methods.plot_rank_tracking(table),
        methods.plot_loading_tracking(table, top=odd, highlight=[odd]),
        methods.plot_loading_scatter(table, odd, "DWD"),
        methods.plot_heat_map(table),
        methods.plot_projections(draw(4, 4), table[[odd]], colors=[odd, "b"] * 2)[0, 0],
    ]:
        ax.figure.savefig(io.BytesIO(), format="png", dpi=30)
        assert any(odd in text.get_text() for text in ax.figure.findobj(Text))
        plt.close(ax.figure)
    assert dict(mpl.rcParams) == before


def test_refusals(draw):
    for call, message in [
        (lambda: methods.plot_loading_scatter(LOADINGS, "ols", "DWD"), "write 'OLS'"),
        (lambda: methods.plot_loading_tracking(LOADINGS, highlight=["z"]), "no 'z'"),
        (lambda: methods.plot_rank_tracking(LOADINGS, end="left"), "'top' or 'bottom'"),
        (lambda: methods.plot_projections(draw(5, 3), LOADINGS), "3 variables"),
        (lambda: methods.plot_projections(draw(9, 4), LOADINGS, markers=range(9)), "9 groups"),
        (lambda: methods.plot_heat_map(LOADINGS, labels=["a"]), "rows differ"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
