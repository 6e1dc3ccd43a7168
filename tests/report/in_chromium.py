"""The report in a real browser: printed on A4, copied alone, and on a phone.

It is not part of the quick suite. It needs Chromium, pdftotext and the playwright package:

    pytest tests/report/in_chromium.py
"""

import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import hdlss_sim

WIDE = {
    "seed": 1,
    "replications": 200,
    "model": {"kind": "covariance", "d": 3, "spikes": ["s"]},
    "sweep": {"n": [10, 20, 40, 80], "s": [2, 3], "k": [1, 2, 3]},
    "record": {"top": "eigenvalue(1)", "tiny": "k * 1e-8 * trace()"},
    "checks": {"mean": {"value": "tiny", "mean": "k * 1e-8 * (s + 2)", "as": "n"}},
    "figures": {"grid": {"kind": "histogram", "value": "top", "where": "k == 1", "rows": "s"}},
    "tables": {
        "wide": {"values": ["top", "tiny"], "summary": ["mean", "sd"], "columns": "n"},
        "long": {"values": ["top", "tiny"]},
    },
}
CELLS = "all => all.filter(it => !it.closest('.print')).map(it => it.textContent)"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module", params=[WIDE, "johnstone_table"], ids=["wide", "johnstone"])
def folder(request, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    hdlss_sim.run(request.param, out, jobs=1).close()
    return out


@pytest.fixture
def page(browser, folder, tmp_path):
    """The report, with no file beside it and no network."""
    context = browser.new_context(offline=True)
    page = context.new_page()
    page.goto(Path(shutil.copy(folder / "report.html", tmp_path)).as_uri())
    yield page
    context.close()


def lost_in_print(page, path):
    """The cells of tables that the printed text does not hold as often as the page does."""
    cells = Counter(re.sub(r"\s", "", it) for it in page.eval_on_selector_all("td", CELLS))
    assert sum(cells.values()) > 200
    page.pdf(path=path, format="A4")
    command = ["pdftotext", "-raw", path, "-"]
    printed = re.sub(
        r"\s", "", subprocess.run(command, capture_output=True, check=True).stdout.decode()
    )
    return [text for text, count in cells.items() if printed.count(text) < count]


def test_every_cell_of_every_table_survives_printing(page, tmp_path):
    assert lost_in_print(page, tmp_path / "a.pdf") == []


def test_a_table_that_is_cut_would_be_noticed(page, tmp_path):
    page.add_style_tag(
        content=".print { display: none } .scroll { display: block; width: 8cm; overflow: hidden }"
    )
    assert lost_in_print(page, tmp_path / "a.pdf")


def test_every_file_can_be_had_from_the_page_alone(page, folder):
    had = set()
    for link in page.locator("a[download]").all():
        with page.expect_download() as started:
            link.click()
        had.add((started.value.suggested_filename, started.value.path().read_bytes()))
        page.wait_for_timeout(150)  # Chromium drops downloads that follow each other too closely
    files = [it for name in ("figures", "tables") for it in (folder / name).iterdir()]
    assert had == {(it.name, it.read_bytes()) for it in files if it.suffix != ".png"}


def test_on_a_phone_figures_enlarge_and_rows_keep_their_labels(page):
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    image = page.locator("img").first
    assert image.bounding_box()["width"] < 375
    image.click()
    assert image.bounding_box()["width"] > 600

    table = page.locator("section .scroll").first
    labels = table.locator("tbody tr").first.locator(".stub").all()
    before = [it.bounding_box()["x"] for it in labels]
    assert table.evaluate("it => (it.scrollLeft = 5000, it.scrollLeft)") > 200
    assert labels and [it.bounding_box()["x"] for it in labels] == pytest.approx(before, abs=2)
