import re
import zipfile

import pytest
from playwright.sync_api import expect

from services.web.console.rendering import url
from services.web.console.sign_in_link import sign_in_link
from tests.support.background_jobs import PAIRS, squares
from tests.support.browser import browser  # noqa: F401
from tests.support.markup import MARKUP
from tests.support.outside import WebServer
from tests.support.pipeline import sums
from tests.support.up import PATIENCE_SECONDS, eventually


@pytest.fixture(scope="module")
def tab(browser, pipeline, scene):  # noqa: F811
    """Signed in by the link that `up` prints."""
    base = pipeline["ingest"].url
    tab = browser.new_context(base_url=base).new_page()
    tab.set_default_timeout(PATIENCE_SECONDS * 1000)
    tab.faults, tab.addresses = [], []
    tab.on("console", lambda message: message.type == "error" and tab.faults.append(message.text))
    tab.on("pageerror", lambda error: tab.faults.append(error))
    tab.on("dialog", lambda dialog: (tab.faults.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda request: tab.addresses.append(request.url))
    tab.link = sign_in_link(base, pipeline.token)
    tab.goto(tab.link, wait_until="commit")
    tab.wait_for_url(f"{base}/console/")
    return tab


@pytest.fixture
def page(tab, pipeline):
    """No page may fail a script, break its policy, ask another server or make a user's markup."""
    yield tab
    faults, tab.faults[:] = list(tab.faults), []
    assert not faults
    assert all(address.startswith(pipeline["ingest"].url) for address in tab.addresses)
    assert tab.locator("#made").count() == 0


def test_the_link_signs_in_and_leaves_no_trace(page, pipeline):
    secret = page.link.partition("#")[2]
    expect(page.locator("#workers")).to_contain_text("execute")
    expect(page.locator("#queues")).to_contain_text("notify")
    (cookie,) = page.context.cookies()
    assert page.evaluate("document.cookie") == ""
    for trace in (cookie["value"], pipeline["ingest"].log, *page.addresses):
        assert secret not in trace and pipeline.token not in trace
    page.go_back()
    assert secret not in page.url


def test_a_filter_leads_to_output_and_a_handle_that_stay_text(page, scene):
    page.goto(url("submissions"))
    page.get_by_label("Member").fill(scene.member_id)
    page.get_by_label("Verdict").select_option("wrong_answer")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.locator("tbody td").nth(3)).to_have_text(MARKUP)
    assert page.locator("#made").count() == 0
    page.get_by_role("link", name=scene.printing).click()
    expect(page.locator("h1")).to_have_text(scene.printing)
    expect(page.locator("#test-1 pre")).to_have_text(["1 1", "2", MARKUP, MARKUP])
    expect(page.locator("aside dd").nth(1)).to_have_text(MARKUP)
    expect(page.locator(".timeline")).to_contain_text("Result stored")


def test_a_compile_log_and_a_source_stay_text(page, scene):
    page.goto(url("submissions", scene.unbuilt))
    expect(page.locator("#compile-log pre")).to_contain_text("<img id=made")
    assert page.locator("#source pre").text_content() == f"{MARKUP}\n"


def test_the_button_rejudges_and_the_page_follows(page, pipeline, scene):
    page.goto(url("submissions", scene.printing))
    page.get_by_role("button", name="Rejudge").click()
    expect(page.locator(".tabs [aria-current]")).to_have_text(re.compile(r"2\s+wrong answer"))
    page.get_by_role("link", name="Attempt 1").click()
    expect(page.locator(".notice.warn")).to_have_text("A later attempt has replaced this one.")


def test_the_overview_shows_a_new_submission_by_itself(page, pipeline):
    problem_id = pipeline.add_problem(sums(1))
    page.goto("/")
    submission_id = pipeline.submit(problem_id, member={"id": "1", "handle": MARKUP})
    row = page.get_by_role("row").filter(has_text=submission_id)
    expect(row).to_contain_text("accepted")
    expect(row).to_contain_text(MARKUP)


def test_a_leaderboard_leads_to_artifacts(page, scene):
    page.goto(url("problems"))
    row = page.get_by_role("row").filter(has_text=scene.marathon.id)
    row.get_by_role("link", name="provisional").click()
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator("#entries td")).to_have_text(
        ["1", "rival", scene.rival, "10", "100", "2", MARKUP, scene.entry, "5", "50"]
    )
    assert page.locator("#made").count() == 0
    page.get_by_role("link", name=scene.entry).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="as a zip").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert sorted(archive.namelist()) == sorted(page.locator(".files a").all_text_contents())


def test_a_trial_is_started_and_shown(page, scene):
    page.goto(url("problems", scene.package_id))
    page.get_by_role("button", name="Run a trial").click()
    expect(page.locator("#measured")).to_contain_text("model.py")
    page.get_by_role("link", name="Trials").click()
    expect(page.locator("table")).to_contain_text(scene.package_id)


def test_the_plot_has_a_mark_for_each_point(page, pipeline):
    submission_id = pipeline.submit(pipeline.add_problem(squares("[1000, 1600, 2500]")), PAIRS)
    pipeline.platform.ending(submission_id)
    page.goto(url("submissions", submission_id))
    page.get_by_role("button", name="Estimate complexity").click()
    points = pipeline.platform.event("analysis.finished", submission_id=submission_id)["result"][
        "points"
    ]
    assert points
    expect(page.locator(".plot circle")).to_have_text(
        [f"n = {p['n']}: {p['ms']} ms" for p in points]
    )


def test_a_refresh_keeps_the_focus_on_a_link_that_has_moved(page, pipeline):
    problem_id = pipeline.add_problem(sums(1))
    pipeline.platform.ending(first := pipeline.submit(problem_id))
    page.goto(url("submissions", problem_id=problem_id))
    page.get_by_role("link", name=first).focus()
    second = pipeline.submit(problem_id)
    expect(page.get_by_role("row").filter(has_text=second)).to_contain_text("accepted")
    expect(page.get_by_role("link", name=first)).to_be_focused()


@pytest.mark.parametrize("width", [1280, 390])
def test_every_page_fits_the_screen(page, pipeline, scene, tmp_path, width):
    """It leaves a screenshot of each page in its temporary folder."""
    paused = pipeline.add_problem(sums(1), opens_at="2020-01-01T00:00:00Z")
    pipeline.put_problem(sums(2), paused, activate=False).raise_for_status()
    pipeline.judge(paused, "print(2)")
    order = {"problem_id": paused, "preview": True, "version": 2}
    rejudge = pipeline.http.post("/v1/rejudges", json=order).json()["rejudge_id"]
    eventually(lambda: pipeline.http.get(f"/v1/rejudges/{rejudge}").json()["done"])
    pipeline.http.post(f"/v1/problems/{paused}/pause").raise_for_status()
    held, trial = pipeline.submit(paused), {"trial_id": "shown", "problem_id": scene.package_id}
    pipeline.http.post("/v1/trials", json=trial).raise_for_status()
    pipeline.http.post(f"/v1/submissions/{scene.square}/analysis").raise_for_status()
    pipeline.platform.event("trial.finished", trial_id="shown")
    pipeline.platform.event("analysis.finished", submission_id=scene.square)
    addresses = [
        *(url(name) for name in ("", "submissions", "problems", "trials", "platforms", "api")),
        *(
            url("submissions", s)
            for s in (scene.printing, scene.unbuilt, scene.entry, scene.square)
        ),
        url("submissions", held),
        url("problems", paused),
        url("problems", scene.marathon.id, "leaderboards", "provisional"),
        url("rejudges", rejudge),
        url("trials", "shown"),
        url("sign-in"),
    ]
    cut_off = """() => [document.documentElement, ...document.querySelectorAll(".card")]
        .filter((each) => each.scrollWidth > each.clientWidth)
        .map((each) => each.innerText.slice(0, 60))"""
    page.set_viewport_size({"width": width, "height": 800})
    found = {}
    for number, address in enumerate(addresses):
        page.goto(address)
        clip = {"x": 0, "y": 0, "width": width, "height": 1800}
        page.screenshot(path=tmp_path / f"{number:02}.png", full_page=True, clip=clip)
        found[address] = page.evaluate(cut_off)
    page.set_viewport_size({"width": 1280, "height": 800})
    assert not {address: parts for address, parts in found.items() if parts}


def test_the_api_page_lists_every_operation(page, pipeline):
    page.goto("/v1/docs")
    paths = pipeline.http.get("/v1/openapi.json").json()["paths"]
    expect(page.locator(".operation")).to_have_count(sum(map(len, paths.values())))
    links = page.locator("main a[href^='#']").evaluate_all("all => all.map(a => a.hash.slice(1))")
    assert set(links) <= set(page.locator(".schema h2").all_text_contents())


def test_a_page_on_another_port_cannot_press_the_button(tab, pipeline, scene):
    """The browser sends it our cookie, and the page is even given the form's key."""
    tab.goto(url("submissions", scene.unbuilt))
    key = tab.locator("[name=csrf_token]").first.get_attribute("value")
    action = pipeline["ingest"].url + url("submissions", scene.unbuilt, "rejudge")
    form = f'<form method=post action="{action}"><button name=csrf_token value={key}>Go</button>'
    other = tab.context.new_page()
    with WebServer() as web:
        web.routes["/"] = lambda _: (200, f"<!doctype html>{form}".encode())
        other.goto(f"{web.url}/")
        other.get_by_role("button").click()
        expect(other.locator("main")).to_contain_text("sent from another site")
    other.close()
    assert not pipeline.database.rejudges.find_one({"selection.submission_id": scene.unbuilt})
