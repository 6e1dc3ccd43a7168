"""The look of the figures. Settings apply only inside `styled`; the user's own are untouched."""

import gc
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.rcsetup import cycler

from hdlss_sim.errors import InputError, suggestion

Settings = Mapping[Any, Any]  # Matplotlib's rcParams, or a part of them

# Dark red, mid green and pale blue differ in lightness, so they survive greyscale and every kind
# of colour blindness. Lines also differ in dashes and markers.
SAMPLE = "#a50f15"
LAW = "#009e73"
BUNDLE = "#9ecae9"
BAND = "#08306b"
COMPARISON: dict[str, Any] = {"color": "#000000", "ls": (0, (5, 1.5, 1, 1.5))}
GUIDE = "#555555"
SHADE = "#e2e2e2"
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#000000", "#cc79a7", "#e69f00", "#56b4e9", "#777777")
MARKERS = "os^Dv<>p"
DASHES = ("-", (0, (5, 2)), (0, (1, 1.3)), (0, (6, 1.5, 1, 1.5)))
_GUIDE_DASHES = ((0, (4, 2)), (0, (1, 1.5)), (0, (7, 2, 1, 2)), (0, (2.5, 2.5)), "-")

_DEFAULTS = {
    # STIX matches the Times of most journals, and is embedded four times faster than DejaVu.
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "mathtext.fontset": "stix",
    "font.size": 9,
    "axes.titlesize": 9,
    "figure.titlesize": 10,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "image.cmap": "viridis",
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "savefig.dpi": 300,
    "text.hinting": "none",
    **{f"{axis}tick.labelsize": 8 for axis in "xy"},
    **{f"{axis}tick.major.{key}": 2.5 for axis in "xy" for key in ("size", "pad")},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
}
_WHATEVER_THE_STYLE = {
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "pdf.use14corefonts": False,
    "svg.hashsalt": "hdlss_sim",
    "text.usetex": False,
    "text.parse_math": True,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": None,
    "axes.titley": 1.0,
}


def style_settings(style: str | Path | None, folder: Path = Path()) -> Settings:
    """The settings of one of Matplotlib's named styles, or of a style file."""
    if style is None:
        return {}
    path = folder / style
    if path.is_file():
        try:
            with warnings.catch_warnings(action="ignore"):
                return mpl.rc_params_from_file(path, fail_on_error=True, use_default_template=False)
        except (ValueError, OSError) as error:
            raise InputError(f"cannot read the style file {path}: {error}") from None
    from matplotlib.style import library

    if style not in library:
        names = [name for name in library if not name.startswith("_")]
        raise InputError(
            f"'{style}' is neither a file nor a Matplotlib style. {suggestion(str(style), names)}"
        )
    return library[str(style)]


@contextmanager
def styled(settings: Settings) -> Iterator[None]:
    """Matplotlib's defaults, then ours, then `settings`."""
    wanted = {**_DEFAULTS, **settings, **_WHATEVER_THE_STYLE}
    wanted.pop("backend", None)
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(wanted)
        # A figure has so many objects that looking for garbage among them slows drawing down.
        collecting = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if collecting:
                gc.enable()


def guide_style(index: int, colour: int | None = None) -> dict[str, Any]:
    """The look of a line of theory: grey, or in the colour of the line number `colour`."""
    return {
        "color": GUIDE if colour is None else line_style(colour)["color"],
        "linestyle": _GUIDE_DASHES[index % len(_GUIDE_DASHES)],
        "linewidth": 0.8,
        "zorder": 2,
    }


def line_style(index: int) -> dict[str, Any]:
    """The colour, marker and dashes of a figure's line number `index`."""
    colours = mpl.rcParams["axes.prop_cycle"].by_key().get("color", COLOURS)
    return {
        "color": colours[index % len(colours)],
        "marker": MARKERS[(index + index // len(MARKERS)) % len(MARKERS)],
        "linestyle": DASHES[index % len(DASHES)],
    }
