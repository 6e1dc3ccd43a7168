"""Regenerate results/gallery/: the ledger, with smaller copies of its figures, and the tables.

python scripts/gallery.py
"""

import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image

from hdlss_sim.study.reproduce import Ledger, reproduce
from hdlss_sim.study.run import Options

GALLERY = Path(__file__).resolve().parents[1] / "results" / "gallery"
SHOWN = (
    ("lee_figure_4_1", "envelope"),
    ("lee_theorem_4_3_1_ii", "refutation"),
    ("lee_crossing", "crossing"),
    ("lee_phase_map", "phase"),
    ("spiked_sweep", "envelope"),
    ("lee_marchenko_pastur", "spectrum"),
    ("wishart_tracy_widom", "envelope"),
    ("johnstone_qq", "envelope"),
    ("johnstone_scree", "scree"),
    ("johnstone_sparse_pca", "sine"),
    ("largest_root_power", "power"),
    ("continuum_family", "family"),
)
TABLES = ("johnstone_table", "johnstone_table_logit", "johnstone_edges", "largest_root_sizes")


def shrink(source: Path, target: Path, *, shown: bool) -> None:
    """Half the size and a palette, for figures that are only linked to, keep it under 3 MB."""
    target.parent.mkdir(parents=True, exist_ok=True)
    factor = 2 / 3 if shown else 1 / 2
    with Image.open(source) as image:
        size = round(image.width * factor), round(image.height * factor)
        small = image.convert("RGB").resize(size, Image.Resampling.BOX)
    if not shown:
        small = small.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    small.save(target, optimize=True)


def copy(ledger: Ledger) -> None:
    folder = ledger.page.parent
    shutil.rmtree(GALLERY, ignore_errors=True)
    shown = [Path(name, "figures", f"{figure}.png") for name, figure in SHOWN]
    for source in folder.glob("*/figures/*.png"):
        path = source.relative_to(folder)
        shrink(source, GALLERY / path, shown=path in shown)
    for name in "ledger.md", "ledger.csv":
        shutil.copy(folder / name, GALLERY)

    parts = [
        "# Gallery",
        "`python scripts/gallery.py` writes this folder from a run of `hdlss reproduce`. The "
        "[ledger](ledger.md) has every claim, with its verdict and figure. These are reduced "
        "copies; a run writes each figure as a vector PDF and at 300 dots to the inch.",
    ]
    for (name, figure), path in zip(SHOWN, shown, strict=True):
        title = ledger.outcomes[name].experiment.title
        parts += [f"## {title}", f"`hdlss run {name}`", f"![{figure}]({path.as_posix()})"]
    for name in TABLES:
        parts += [f"## {ledger.outcomes[name].experiment.title}", f"`hdlss run {name}`"]
        parts += [
            it.read_text("utf-8").strip() for it in sorted(folder.glob(f"{name}/tables/*.md"))
        ]
    (GALLERY / "README.md").write_text("\n\n".join(parts) + "\n", "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        found = reproduce(Path(scratch), Options())
        if not found.as_expected:
            sys.exit(f"{found}\nThe gallery is unchanged.")
        copy(found)
    megabytes = sum(path.stat().st_size for path in GALLERY.rglob("*.*")) / 1e6
    print(f"Wrote {GALLERY} ({megabytes:.1f} MB).")
