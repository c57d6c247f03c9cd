"""The path from the job list to a study's landscape, in a real browser."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from nestling.errors import NestlingError

OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
TRACKED = {"tracking.enabled": True, "dataset.name": "ward"}


def expect_columns(page, *names):
    for name in names:
        header = page.get_by_role("columnheader").get_by_text(name, exact=True)
        expect(header).to_be_in_viewport(ratio=1)


def test_from_the_job_list_to_a_studys_landscape(
    chromium, folder, make_table, evaluate, start, port
):
    markup = "*a*_![b](c)_<b>d_:smile:_www.e.invalid"
    with pytest.raises(NestlingError):
        evaluate(make_table(), **{"model.kernel": markup, "label": "broken"} | TRACKED)
    evaluate(make_table(), protocol="tune_on_folds", metric="brier", **TRACKED)
    result = evaluate(make_table(), metric="brier", n_trials=8, **TRACKED)
    link = start("nestling", "ui", "--port", port).stdout.readline().split()[-1]

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        context = browser.new_context(viewport={"width": 1280, "height": 800})
        context.set_default_timeout(60_000)
        jobs = context.new_page()
        jobs.goto(link)
        expect_columns(jobs, "brier", "brier_low", "brier_high")
        expect(jobs.get_by_role("link", name=re.compile("^OPTIMISTIC svm"))).to_be_visible()

        jobs.get_by_role("link", name="broken:").click()
        expect(jobs.get_by_test_id("note-editor-preview-content")).to_contain_text(markup)
        jobs.go_back()
        expect_columns(jobs, "brier")
        jobs.reload()
        expect_columns(jobs, "brier")

        jobs.locator(f"a[href*='{result.run_id}']").first.click()
        expect(jobs.get_by_text(f"ward ({result.data.digest[:12]})")).to_be_in_viewport()
        with context.expect_page() as opened:
            jobs.get_by_role("link", name="fold 1").click()
        trials = opened.value
        expect_columns(trials, "brier", "model.C", "model.gamma")
        expect(trials.get_by_text("8 matching runs")).to_be_visible()
        best = result.trials.query("study == 'repeat 0 fold 1'")["value"].min()
        expect(trials.locator("[row-index='0'] [col-id='metrics.`brier`']")).to_contain_text(
            str(best)[:8]
        )

        trials.locator(".ag-header-select-all .ag-checkbox-input-wrapper:visible").first.click()
        trials.get_by_role("button", name="Compare", exact=True).click()
        expect(trials.locator(".axis-title").last).to_have_text("brier")
        trials.get_by_role("tab", name="Contour Plot").click()
        expect(trials.locator(".xtitle")).to_have_text("log10.model.C")
        expect(trials.locator(".ytitle")).to_have_text("log10.model.gamma")
        expect(trials.get_by_role("tabpanel").get_by_text("Tuned brier").first).to_be_visible()
