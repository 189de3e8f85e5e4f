"""The server of the web page: who gets in, and the metrics."""

import contextlib
import os
import re
import socket
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from contests import write_contest
from harness import ENDLESS, Simctl, free_address, refused_start, wait_until, write_problem
from lab import init, make_certificate
from site_client import OPEN_WEB, WEB, Site, link_for, ticket_for

CALLS = ["GetContest", "GetJob", "GetLeaderboard", "GetPreview", "GetStatus", "ListContests", "ListJobs"]
ROUTES = ["/metrics", "/nothing", *(f"/v1/{name}" for name in CALLS)]


@pytest.fixture
def lab(start_lab):
    return start_lab(config=WEB)


def ports_of(pid):
    return [each.laddr for each in psutil.Process(pid).connections("tcp") if each.status == psutil.CONN_LISTEN]


def test_it_is_off_unless_asked_for(daemon):
    assert "simserve --web" in daemon.simctl.refusal("web")
    assert ports_of(daemon.process.pid) == []


def test_its_address_has_the_rules_of_the_apis():
    def refusal(*options):
        return refused_start("--data", "data", "--web", *options)

    assert "needs TLS and users" in refusal("127.0.0.1:0")
    assert "only a loopback address" in refusal("0.0.0.0:0", "--insecure-loopback")
    for typed in "8080", "unix:page.sock":
        assert "is not a HOST:PORT" in refusal(typed)
    assert "is not an address" in refusal("http://127.0.0.1:8080")
    init("--data", "data")
    assert "a port of its own" in refusal(address := free_address(), "--listen", address)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in refusal(f"127.0.0.1:{taken.getsockname()[1]}")


def test_your_own_daemon_serves_it_on_request_and_to_you_alone():
    Path("browser").write_text('#!/bin/sh\necho "$@" >"$0.url"\n')
    Path("browser").chmod(0o755)
    simctl = Simctl(SIMCTL_SERVER="local", CUDA_VISIBLE_DEVICES="", BROWSER=str(Path("browser").absolute()))
    pid = simctl.json("status")["pid"]
    try:
        assert ports_of(pid) == []
        assert "no job" in simctl.refusal("web", "abcdefgh")
        job = simctl.json("submit", write_problem())["id"]
        url = simctl("web", job).stdout
        assert wait_until(lambda: Path("browser.url").exists() and Path("browser.url").read_text()) == url
        assert re.fullmatch(rf"http://127\.0\.0\.1:\d+/#/jobs/{job}\?ticket=\w+\n", url)
        assert urlsplit(link_for(simctl)).netloc == urlsplit(url).netloc
        assert [address.ip for address in ports_of(pid)] == ["127.0.0.1"]
        with pytest.raises(urllib.error.HTTPError, match="401"):
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url.split("#")[0] + "v1/ListJobs")
    finally:
        psutil.Process(pid).terminate()


def test_only_the_pages_own_files_need_no_credentials(lab):
    revoked = lab.token("eve", "--admin")
    lab.simctl("user", "revoke", "eve")
    worker = lab.simctl.json("worker", "add", "box")["token"]
    for secret in None, revoked, worker, "session_0", "ticket_0":
        site = Site(lab, secret)
        assert {site.fetch(path)[0] for path in ROUTES} == {401}
        assert site.fetch("/sign-in", "POST")[0] == 401
    assert "<title>Simserve" in site.fetch("/")[1]
    for path in "/../simserve.db", "/%2e%2e/simserve.db", "//app.js/..":
        assert Site(lab, lab.token("root")).fetch(path)[0] == 404


def test_a_user_sees_what_simctl_shows_them(lab):
    ada = lab.user("ada")
    done = ada.json("submit", write_problem(more='name: "secret"'))["id"]
    ada("contest", "create", write_contest("closed", 'student: "root"'))
    running = ada.detach(write_problem(**ENDLESS, more='name: "secret"'))
    ada.wait_for_steps(running)
    bob = Site(lab, lab.token("bob"))
    for call in "GetJob", "GetPreview":
        for job in done, running:
            assert (
                bob.call(call, 404, id=job)["message"].replace(job, "nobodys1")
                == bob.call(call, 404, id="nobodys1")["message"]
            )
    bob.call("ListJobs", 403, owner="ada")
    bob.call("GetContest", 404, name="closed")
    bob.call("GetLeaderboard", 404, contest="closed")
    shown = "".join(bob.fetch(path)[1] for path in ["/metrics", "/v1/GetStatus", "/v1/ListJobs", "/v1/ListContests"])
    assert not re.search(f'secret|closed|"ada"|{done}|{running}', shown)
    assert Site(lab, lab.token("ada")).call("GetJob", id=done) == ada.json("show", done)


def test_a_ticket_works_once_and_a_session_follows_its_users_rights(lab):
    ticket = ticket_for(lab.user("ada", "--admin"))
    status, secret = Site(lab, ticket).fetch("/sign-in", "POST")
    assert status == 200
    assert "has been used" in Site(lab, ticket).fetch("/sign-in", "POST")[1]
    session = Site(lab, secret)
    assert session.call("GetStatus")["caller"]["admin"]
    lab.simctl("user", "set", "ada", "--no-admin")
    assert not session.call("GetStatus")["caller"]["admin"]
    with lab.api(token=secret) as api, pytest.raises(Exception, match="UNAUTHENTICATED"):
        api.list()
    other = Site(lab, session.fetch("/sign-in", "POST")[1])
    assert other.fetch("/sign-out", "POST")[0] == 200
    other.call("GetStatus", 401)
    session.call("GetStatus")
    lab.simctl("user", "revoke", "ada")
    session.call("GetStatus", 401)


def test_a_client_certificate_stands_for_its_user(lab):
    for name in "ada", "eve":
        make_certificate(name)
    lab.simctl("user", "add", "ada", "--certificate", "ada.pem")
    assert Site(lab, certificate=["ada.pem", "ada.key"]).call("GetStatus")["caller"]["name"] == "ada"
    Site(lab, certificate=["eve.pem", "eve.key"]).call("GetStatus", 401)


def test_without_tls_it_answers_only_to_loopback_names(start_daemon):
    site = Site(start_daemon(config=OPEN_WEB))
    for host in "localhost:1", "127.0.0.1", "[::1]:80":
        assert site.fetch("/v1/GetStatus", Host=host)[0] == 200
    for host in "rebound.example", "127.0.0.1.rebound.example:80", "":
        assert site.fetch("/v1/GetStatus", Host=host)[0] in (400, 403)


def test_bad_requests_are_refused_and_idle_ones_hold_up_nobody(lab):
    site = Site(lab, lab.token("root"))
    assert "no field" in site.call("ListJobs", 400, size=1)["message"]
    assert "not an integer" in site.call("ListJobs", 400, page_size="1e99")["message"]
    assert site.fetch("/v1/GetJob?id=%ff%00")[0] == 404
    assert site.fetch("/v1/GetJob?id")[0] == 400
    assert site.fetch("/sign-in", "POST", "body")[0] == 413
    assert site.fetch("/v1/ListJobs", "DELETE")[0] == 501
    assert site.fetch("/", "HEAD") == (200, "")
    address = urlsplit(site.url)
    daemon = psutil.Process(lab.process.pid)
    before = daemon.num_fds()
    with contextlib.ExitStack() as connections:
        for sent in [b"", b"GET / HTTP/1.1\r\n\r\n", os.urandom(100)] * 30:
            connections.enter_context(socket.create_connection((address.hostname, address.port))).sendall(sent)
        for _ in range(20):
            leaving = site.connect()
            leaving.request("GET", "/metrics", headers={"Authorization": f"Bearer {site.secret}"})
            leaving.close()
        assert site.call("GetStatus")["healthy"]
    wait_until(lambda: daemon.num_fds() <= before)


def test_prometheus_reads_the_metrics(lab):
    parser = pytest.importorskip("prometheus_client.parser")
    ada = lab.user("ada")
    first = ada.json("submit", write_problem())
    ada("reference", "add", "kept", first["id"])
    second = ada.json("submit", write_problem())
    running, cancelled, _ = (ada.detach(write_problem(**ENDLESS)) for _ in range(3))
    ada.wait_for_steps(running)
    ada("cancel", cancelled)
    families = list(parser.text_string_to_metric_families(Site(lab, lab.token("root")).fetch("/metrics")[1]))
    values = {(sample.name, *sample.labels.values()): sample.value for each in families for sample in each.samples}
    outcomes = {key[1]: value for key, value in values.items() if key[0] == "simserve_jobs_finished_total"}
    assert outcomes == {"passed": 1, "unchecked": 1, "cancelled": 1, "failed": 0, "mismatch": 0}
    assert values["simserve_jobs", "queued"] == values["simserve_user_jobs", "ada", "cpu", "running"] == 1
    assert [values["simserve_device_state", "cpu", state] for state in ["busy", "idle"]] == [1, 0]
    computed = sum(job["timings"]["compute_seconds"] for job in [first, second])
    assert values["simserve_compute_seconds_total",] == pytest.approx(computed)
    assert values["simserve_stored_bytes",] == int(lab.simctl.json("status")["stored_bytes"]) > 0
    others = {
        "build_info",
        "healthy",
        "queue_seconds_total",
        "lost_attempts_total",
        "free_disk_bytes",
        "damaged_arrays",
    }
    others |= {"device_drained", "device_memory_bytes"}
    assert {f"simserve_{name}" for name in others} <= {name for name, *_ in values}
