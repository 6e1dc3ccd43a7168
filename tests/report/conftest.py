import itertools

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

import hdlss_sim
from hdlss_sim.report.figures.drawing.style import styled


@pytest.fixture(scope="session")
def sweep():
    """One column of white noise, scaled, so that n * top is exactly scale * chi2(n)."""
    return {
        "seed": 5,
        "replications": 200,
        "model": {"kind": "covariance", "d": 1, "spikes": ["scale"]},
        "sweep": {"n": [10, 100, 1000, 10000], "scale": [1, 2]},
        "record": {"top": "trace()", "risky": "sqrt(trace() - 1)"},
        "checks": {
            "exact": {"value": "top", "law": "scale * chi2(n) / n"},
            "limit": {"value": "top", "tends_to": "scale", "within": 0.2, "as": "n"},
        },
    }


@pytest.fixture(scope="session")
def data(sweep):
    with pytest.warns(RuntimeWarning, match="risky"):
        return hdlss_sim.run(sweep, jobs=1)


@pytest.fixture(scope="session")
def spectra():
    return hdlss_sim.run(
        {
            "seed": 6,
            "replications": 200,
            "model": {"kind": "covariance", "n": 20},
            "sweep": {"d": [10, 80]},
            "record": {"values": "spectrum()"},
            "checks": {
                "bulk": {"value": "values", "law": "marchenko_pastur(d / n)", "tolerance": 0.1}
            },
        },
        jobs=1,
    )


@pytest.fixture(scope="session")
def labelled():
    labels = {4: "a_b & c", 6: r"$\alpha$ at 50%", 8: "large"}
    return hdlss_sim.run(
        {
            "seed": 7,
            "replications": 20,
            "model": {"kind": "covariance"},
            "sweep": {"cases": [{"n": n, "label": it} for n, it in labels.items()], "d": [2, 3]},
            "record": {"top": "trace()"},
        },
        jobs=1,
    )


@pytest.fixture(scope="session")
def collisions():
    """Draws a figure, and lists the texts that leave it, touch each other or lie on a panel."""

    def found(figure):
        drawn = {}
        with styled(figure.settings), pytest.MonkeyPatch.context() as patch:
            draw = Text.draw

            def recording(text, renderer):
                draw(text, renderer)
                if text.get_visible() and text.get_text():
                    drawn[text] = text.get_window_extent(renderer).padded(-1)

            patch.setattr(Text, "draw", recording)
            FigureCanvasAgg(figure).draw()
        faults = [
            f"{text.get_text()!r} is clipped"
            for text, box in drawn.items()
            if not all(figure.bbox.contains(*corner) for corner in box.corners())
        ]
        faults += [
            f"{a.get_text()!r} overlaps {b.get_text()!r}"
            for a, b in itertools.combinations(drawn, 2)
            if drawn[a].overlaps(drawn[b])
        ]
        return faults + [
            f"{text.get_text()!r} lies on a panel"
            for (text, box), ax in itertools.product(drawn.items(), figure.axes)
            if box.overlaps(ax.bbox) and text not in ax.texts
        ]

    return found
