"""The page in a real browser, and users' text in every file."""

import shutil
from contextlib import contextmanager

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import expect, sync_playwright

from lightning_zoo.cli.commands import report
from zoo.made_runs import class_run, study, unit_run

MARKUP = "</script><b>bold</b><img src=x onerror=alert(1)>"
FORMULA = "=1+1 | *a* [b](c) 50% $x_1$ \\input{y} &amp; %{x}"
NAMES = ("007", "NA", "-1", MARKUP, 'Zoë, "Z"', "7")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no `chromium` on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@contextmanager
def opened(browser, folder, width=1280):
    """Fails on any error or dialog, and on a request for anything but the file itself."""
    page, address, trouble = (
        browser.new_page(viewport={"width": width, "height": 900}),
        (folder / "report.html").as_uri(),
        [],
    )
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url != address and trouble.append(request.url))
    page.goto(address)
    page.wait_for_selector("body[data-ready]", timeout=120_000)
    yield page
    assert page.locator(".plot").count() == page.locator(".plot .plot-container").count() > 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("img, a, .name b").count() == 0
    assert not trouble
    page.close()


def chart(page, title):
    return page.locator(".chart").filter(has=page.get_by_role("heading", name=title))


def drawn(section, number=0):
    return section.locator(".plot").evaluate("(plot, number) => plot.data[number]", number)


def with_bands(table):
    return table.assign(lower=table["prediction"] - 0.5, upper=table["prediction"] + 0.5)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    arms = {
        MARKUP: {"noise": 0.8, "training_seconds": 9, "variant": MARKUP, "config": {"data": {MARKUP: MARKUP}}},
        FORMULA: {"training_seconds": 100, "sweep": {MARKUP: {}, 8: {}}},
        "banded": {"noise": 2, "training_seconds": None, "change": with_bands},
    }
    folder = study(tmp_path_factory.mktemp("study"), arms, NAMES, name=MARKUP)
    report(folder, out=folder)
    return folder


def test_the_page_sorts_picks_and_keeps_text_as_text(browser, awkward):
    with opened(browser, awkward) as page:
        assert page.locator("h1").inner_text() == MARKUP
        board = page.locator(".leaderboard").first
        names = board.locator("tbody").first.locator(".name")
        expect(names).to_have_text([FORMULA, MARKUP, "banded"])
        for order in ([MARKUP, FORMULA, "banded"], [FORMULA, MARKUP, "banded"]):
            board.get_by_role("button", name="Training").click()
            expect(names).to_have_text(order)

        traces = chart(page, "Predicted against true")
        assert traces.locator(".legendtext").all_text_contents() == ["true", FORMULA, MARKUP, "banded"]
        person, video = traces.locator("select").all()
        assert person.locator("option").all_text_contents() == sorted(NAMES)
        person.select_option("007")
        video.select_option("007_1.mp4")
        saved = pd.read_csv(awkward / "runs/arm1-0/fold0-seed0/predictions.csv").query("video == '007_1.mp4'")
        assert drawn(traces)["y"] == saved["label"].tolist()
        assert drawn(traces, 1)["y"] == pytest.approx(saved["prediction"].tolist(), abs=1e-3)
        assert drawn(traces, 3)["fill"] == "toself"
        traces.get_by_label("Next").click()
        expect(person).to_have_value("7")
        assert set(chart(page, "Scores by person").locator(".xtick").all_text_contents()) == set(NAMES)
        assert chart(page, "Sweeps").locator(".xtick").all_text_contents() == [MARKUP, "8"]
        assert set(page.locator(".modebar-btn").evaluate_all("all => all.map(own => own.dataset.title)")) == {
            "Download plot as a PNG",
            "Reset axes",
        }


def test_the_hypomimia_page_fits_a_phone_and_explains_a_chosen_person(browser, tmp_path):
    run = class_run(tmp_path / "dynamics", NAMES)
    report(run, out=run)
    with opened(browser, run, width=390) as page:
        drivers = chart(page, "What drove")
        drivers.locator("select").last.select_option("NA")
        people = pd.read_csv(run / "subjects.csv", keep_default_na=False).set_index("subject")
        assert sum(drawn(drivers)["x"]) == pytest.approx(people.loc["NA", "score"], abs=1e-3)


def test_the_action_unit_page_draws(browser, tmp_path):
    run = unit_run(tmp_path / "units", NAMES)
    report(run, out=run)
    with opened(browser, run) as page:
        assert chart(page, "action unit").locator(".xtick").all_text_contents() == ["AU4", "AU12", "AU25"]


def test_names_stay_text_in_the_tables(awkward):
    assert pd.read_csv(awkward / "results.csv")["arm"][0] == f"'{FORMULA}"
    tokens = MarkdownIt("commonmark").enable("table").parse((awkward / "results.md").read_text(encoding="utf-8"))
    cells = [child for token in tokens for child in token.children or []]
    assert {cell.type for cell in cells} == {"text"}
    assert {FORMULA, MARKUP} <= {cell.content for cell in cells}
    latex = (awkward / "results.tex").read_text(encoding="utf-8")
    assert r"=1+1 \textbar{} {*}a{*} {[}b](c) 50\% \$x\_1\$ \textbackslash{}input\{y\} \&amp; \%\{x\} & window" in latex
