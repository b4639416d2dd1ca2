"""The page as a browser shows it, and the files beside it."""

import os
import re
import shutil
import zipfile
from base64 import b64decode
from xml.etree import ElementTree

import nibabel as nib
import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from neurofuse.io.artifacts import grouped, read_records
from tests.folders import LABELS, PEOPLE, REGIONS, edit_config, neurofuse, snakemake

NUMBERS = ["value", "ci_low", "ci_high"]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        assert not os.environ.get("CI"), "CI must have chromium"
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def folder(finished):
    return finished.parent / "results" / "clinic"


@pytest.fixture
def page(browser, folder):
    """Any complaint of the console, or any request, fails the test."""
    page, faults = browser.new_page(offline=True), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda r: r.is_navigation_request() or faults.append(r.url))
    page.goto((folder / "report.html").as_uri())
    yield page
    page.close()
    assert not faults


def cells(table):
    return [row.locator("td").all_inner_texts() for row in table.locator("tbody tr").all()]


def numbers(text):
    return [float(x) for x in re.findall(r"-?[\d.]*\d", text.replace("\N{MINUS SIGN}", "-"))]


def test_the_method_table_sorts_both_ways(page):
    table = page.locator("table.methods")
    aucs = sorted(numbers(row[1])[0] for row in cells(table))
    for expected in aucs[::-1], aucs:
        table.get_by_role("button", name="AUC").click()
        assert [numbers(row[1])[0] for row in cells(table)] == expected
    table.get_by_role("button", name="Method").click()
    assert cells(table)[0][0] == "group_lasso-mksvm"


def test_each_link_leads_to_its_section_and_none_is_empty(page):
    links = page.locator("nav a").all()
    assert len(links) == page.locator("section").count() == 7
    for link in links:
        link.click()
        heading = page.locator(link.get_attribute("href") + " h2")
        assert heading.inner_text().startswith(link.inner_text())
        assert -1 < heading.bounding_box()["y"] < page.viewport_size["height"]


def test_a_column_named_like_markup_shows_as_typed(page, folder):
    page.locator("#regions-1 summary").first.click()
    assert page.get_by_role("cell", name="<i>x</i>", exact=True).first.is_visible()
    assert page.locator("i").count() == 0
    figure = ElementTree.parse(folder / "figures/ad/features_csf_AD.svg")
    assert "<i>x</i>" in figure.getroot().itertext()


def test_figures_show_without_javascript_and_equal_their_files(browser, folder):
    page = browser.new_page(offline=True, java_script_enabled=False)
    page.goto((folder / "report.html").as_uri())
    shown = set()
    for figure in page.locator("figure").all():
        image, file = figure.locator("img"), folder / figure.locator("code").inner_text()
        assert image.bounding_box()["height"] > 50
        assert b64decode(image.get_attribute("src").partition(",")[2]) == file.read_bytes()
        width = float(ElementTree.parse(file).getroot().get("width").removesuffix("pt"))
        assert round(width / 72 * 25.4) in (89, 183)
        assert read_records(file.with_suffix(".tsv"))
        shown.add(file)
    assert shown == set(folder.rglob("figures/**/*.svg"))
    assert len(shown) > 15


def test_the_page_s_numbers_equal_the_tables(page, folder):
    metrics = grouped(read_records(folder / "metrics.tsv", NUMBERS), "method", "metric")
    columns = [
        "auc",
        "",
        "",
        "balanced_accuracy",
        "sensitivity",
        "specificity",
        "accuracy",
        "brier",
    ]
    rows = cells(page.locator("table.methods"))
    assert {row[0] for row in rows} == {method for method, _ in metrics}
    for method, *shown in rows:
        for metric, text in zip(columns, shown, strict=True):
            if metric:
                expected = [metrics[method, metric][0][key] for key in NUMBERS]
                assert numbers(text) == pytest.approx(expected, abs=0.00501)
        gap = metrics[method, "auc"][0]["value"] - metrics["none-svm", "auc"][0]["value"]
        assert method == "none-svm" or numbers(shown[1])[0] == pytest.approx(gap, abs=0.000501)

    lead, first = page.locator(".lead").inner_text(), metrics["none-svm", "auc"][0]
    assert "AUC of {value:.2f} (95% interval {ci_low:.2f} to {ci_high:.2f})".format(**first) in lead
    assert f"{metrics['none-svm', 'sensitivity'][0]['value']:.0%} of AD (sensitivity)" in lead

    page.locator("#regions-1 summary", has_text="group_lasso").click()
    table = page.locator("#regions-1 details[open] table", has_text="gm")
    regions = read_records(
        folder / "tasks/ad/group_lasso-mksvm/regions.tsv", ["frequency", "weight"]
    )
    kept = [row for row in regions if row["modality"] == "gm" and row["weight"]]
    for row, shown in zip(kept, cells(table), strict=True):
        assert shown[:2] == [row["feature"], f"{row['frequency']:.0%}"]
        assert numbers(shown[2])[0] == pytest.approx(row["weight"], abs=abs(kept[0]["weight"]) / 20)


def test_effects_distributions_and_maps_follow_from_the_features(folder):
    features = read_records(folder / "features/gm.tsv", REGIONS)
    controls, patients = (np.array([row["a"] for row in features[k::2]]) for k in (0, 1))
    spreads = read_records(folder / "tasks/ad/distributions.tsv", ["median"])
    (spread,) = grouped(spreads, "modality", "feature", "class")["gm", "a", "AD"]
    assert (spread["median"], spread["unit"]) == (pytest.approx(np.median(patients)), "mL")
    patterns = read_records(folder / "tasks/ad/patterns.tsv", ["effect", "pattern", "weight"])
    own = grouped(patterns, "method", "modality")["none-svm", "gm"]
    pooled = np.sqrt((controls.var(ddof=1) + patients.var(ddof=1)) / 2)
    assert own[0]["effect"] == pytest.approx((patients.mean() - controls.mean()) / pooled * 84 / 87)
    assert own[0]["pattern"] < -0.3
    for figure in "effect", "pattern", "weight":
        image = nib.load(folder / f"tasks/ad/maps/gm/AD_{figure}.nii.gz")
        expected = np.array([0, *(row[figure] for row in own)])[LABELS]
        np.testing.assert_allclose(image.get_fdata(), expected, rtol=1e-6)


def test_an_anonymous_page_names_nobody(config):
    (config.parent / "gm" / "mwp1sub-02.nii.gz").write_text("damaged")
    wide = np.random.default_rng(0).normal(size=(24, 30))
    wide[5], wide[7, 0] = wide[4], 1000
    lines = ["\t".join(map(str, [id_, *row])) for id_, row in zip(PEOPLE, wide, strict=True)]
    header = "\t".join(["participant_id", *(f"f{n}" for n in range(30))])
    (config.parent / "csf.tsv").write_text("\n".join([header, *lines]))
    edit_config(config, {"anonymous_report": True, "clinic.participants.exclude": "sub-04"})
    assert "sub-05 and sub-06" in neurofuse("run", config, "report")
    page = (config.parent / "results/clinic/report.html").read_text()
    images = re.findall(r"base64,([^\"]+)", page)
    assert "look like scans of one person" in page
    beside = [path.read_text() for path in config.parent.glob("results/clinic/figures/**/*.tsv")]
    for text in (
        *beside,
        re.sub(r"base64,[^\"]+", "", page),
        *(b64decode(x).decode() for x in images),
    ):
        assert not re.search(r"sub-\d", text)


def test_snakemake_s_own_report_lists_the_main_outputs(config):
    snakemake(config, "--report", bundle := config.parent / "bundle.zip")
    names = {name.rpartition("/")[2] for name in zipfile.ZipFile(bundle).namelist()}
    assert names >= {"report.html", "metrics.tsv", "methods.md", "references.bib", "roc.svg"}
