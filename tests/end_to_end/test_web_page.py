"""The web page in headless Chromium. SIM_SCREENSHOTS names a folder for pictures of it."""

import re
from pathlib import Path

import numpy as np
import pytest
from browser import start_browser
from contests import grade, slower_by, write_contest, write_entry
from harness import ENDLESS, EXAMPLES, free_address, wait_until, write_problem
from site_client import WEB, Site, link_for

HOSTILE = "<img src=x onerror=alert(1)><script>alert(2)</script> &amp; 'é'"


@pytest.fixture(scope="module")
def chromium():
    with start_browser() as running:
        yield running


@pytest.fixture
def browser(chromium):
    yield chromium
    faults = chromium.faults()
    chromium.open("about:blank")
    assert faults == []


def test_a_lecture_shows_the_queue_a_live_job_its_check_and_its_profile(start_lab, browser):
    lab = start_lab(config=WEB, OMP_NUM_THREADS="1")
    ada = lab.user("ada")
    disc = ada.json("submit", EXAMPLES / "rotating-disc.txtpb", "--profile")
    Path("cube.txtpb").write_text("""name: "cube" grid { cells: [16, 16, 8] spacing: [1, 1, 1] }
        time { step: 1e-6 steps: 999999999 } output { series_every: 1000 }
        phase_field { field { name: "a" initial { formula: "x + 100*z" } }
                      field { name: "b" initial { formula: "y" } } }""")
    cube = ada.detach("cube.txtpb")
    group = ada.detach(write_problem(), "--sweep", "time.steps=1,2")

    browser.open(link_for(ada))
    assert "cube of ada" in browser.wait_for("Busy", ".device")
    assert "ticket" not in browser.driver.current_url
    assert re.search(r"ada\s+CPU\s+1\s+2", browser.wait_for("Queued"))
    browser.screenshot("overview")

    browser.click("cube")
    browser.wait_for("450.5", ".scale")
    assert np.all(np.diff(browser.picture()[0].astype(int)) >= 0)
    first = browser.wait_for("step", ".field .row")
    wait_until(lambda: browser.wait_for("step", ".field .row") != first)
    wait_until(lambda: browser.all_of(".plot polyline"))
    browser.slide("slice", 1)
    browser.wait_for("150.5", ".scale")
    browser.screenshot("running")
    browser.click("b")
    wait_until(lambda: browser.all_of(".field img", "alt") == ["b"])
    assert browser.picture()[[0, -1], 0].tolist() == [0, 255]
    ada("cancel", cube)
    browser.wait_for("Cancelled", ".badge")
    assert browser.all_of(".field img", "alt") == ["b"]
    assert browser.all_of(".plot polyline")

    browser.go(f"#/jobs/{disc['id']}")
    browser.wait_for(disc["check"]["message"], ".verdict.good")
    assert all(timer["name"] in browser.wait_for("Profile") for timer in disc["profile"]["timers"])
    browser.screenshot("finished")
    browser.slide("snapshot", 4)
    browser.wait_for("step 640", ".field")
    rows = np.nonzero(browser.picture() == 255)[0]
    assert rows.mean() / 512 == pytest.approx(0.25, abs=0.01)
    browser.driver.refresh()
    browser.wait_for("step 640", ".field")
    (lab.data / "arrays/ada" / disc["fields"]["ink"]["digest"].split(":")[1]).unlink()
    browser.go(f"#/jobs/{disc['id']}")
    assert "CHECK OK" in browser.wait_for("The server has no array")

    browser.go(f"#/jobs/{group}")
    assert "time.steps=2" in browser.wait_for("time.steps=1")
    assert "unspecified" not in browser.all_of("main")[0]
    sources = browser.driver.execute_script("return performance.getEntriesByType('resource').map(each => each.name)")
    assert all(source.startswith(Site(lab).url) for source in sources)


def test_html_stays_text_and_a_job_is_shown_to_its_owner_alone(start_lab, browser):
    lab = start_lab(config=WEB, OMP_NUM_THREADS="1")
    job = lab.user("ada").detach(write_problem(**ENDLESS, more=f'name: "{HOSTILE}"'))
    lab.simctl.wait_for_steps(job)
    lab.simctl("drain", "--reason", "<b>bold</b>")
    link = link_for(lab.user("ada"), job)
    browser.open(link)
    assert browser.wait_for("<img", "h1") == HOSTILE
    assert browser.driver.title == f"{HOSTILE} · Simserve"
    browser.picture()
    browser.screenshot("html-name")
    browser.go("#/")
    assert browser.wait_for("<b>bold</b>").count(HOSTILE) == 2
    assert browser.all_of("main img, main script, main b") == []

    browser.click("Sign out")
    browser.wait_for("Sign in", "h1")
    browser.open(link)
    browser.wait_for("The link has been used")
    browser.element("input").send_keys("sim_wrong\n")
    browser.wait_for("The token is unknown")
    browser.screenshot("sign-in")
    browser.element("input").send_keys(f" {lab.token('bob')} \n")
    assert HOSTILE not in browser.wait_for("Not found")
    browser.screenshot("hidden-job")
    browser.go("#/")
    assert not re.search(f"alert|ada|{job}", browser.wait_for("Another user's job"))
    assert lab.token("bob") not in browser.driver.execute_script("return JSON.stringify(localStorage)")
    lab.simctl("user", "revoke", "bob")
    browser.wait_for("Sign in", "h1")


def test_a_leaderboard_follows_the_entries_and_outlasts_a_restart(start_daemon, browser):
    daemon = start_daemon(config=f'web: "{free_address()}" insecure_loopback: true')
    simctl = daemon.simctl
    simctl("contest", "create", write_contest())
    browser.open(Site(daemon).url)
    browser.click("course")
    browser.wait_for("No entry has been accepted")
    grade(simctl, "ACCEPTED", "course", write_entry("slow", slower_by(0.2, 1)), "--student", HOSTILE)
    grade(simctl, "ACCEPTED", "course", write_entry(), "--student", "ada")
    daemon.stop()
    browser.wait_for("cannot be reached", "#outage")
    daemon.start()
    wait_until(lambda: browser.all_of("#outage") == [""])
    assert browser.all_of(".leaderboard td.text") == ["ada", HOSTILE]
    browser.screenshot("leaderboard")
    broken = grade(simctl, "COMPILE_ERROR", "course", write_entry("broken", "not C"))
    browser.go(f"#/jobs/{broken['job_id']}")
    assert "COMPILE_ERROR" in browser.wait_for(f"simctl entry show {broken['id']}")
