"""Fields and series, reduced for a screen."""

import json
from pathlib import Path

import numpy as np
import pytest
from browser import decode_png
from harness import EXAMPLES, Daemon, read_series, settings, wait_until, write_problem
from PIL import Image
from ranks import needs_mpi
from site_client import OPEN_WEB, Site

STILL = 'time { step: 0.1 steps: %d } phase_field { field { name: "c" initial { formula: "%s" } } }'


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("previews") / "data", config=OPEN_WEB) as running:
        yield running


def write_still(grid, formula, steps=1):
    Path("still.txtpb").write_text(f"grid {{ {grid} }}\n" + STILL % (steps, formula))
    return "still.txtpb"


def levels_of(preview):
    return np.asarray(decode_png(preview["picture"]["png"]))[::-1]


def live(site, job, **fields):
    def drawn():
        preview = site.call("GetPreview", id=job, **fields)
        return "step" in preview and preview

    return wait_until(drawn)


def test_a_large_field_is_sent_as_the_means_of_its_cells(daemon):
    ink = np.random.default_rng(1).random((1024, 4096), np.float32)
    np.save("ink.npy", ink)
    problem = write_problem(
        cells="[4096, 1024]", grid="length: [4, 1]", time="step: 1e-5 steps: 0", ink='file: "ink.npy"'
    )
    job = daemon.simctl.detach(problem)
    daemon.simctl("wait", job)
    preview = Site(daemon).call("GetPreview", id=job)
    means = ink.reshape(256, 4, 1024, 4).mean((1, 3), dtype=float)
    assert [preview["picture"][end] for end in ["least", "greatest"]] == pytest.approx([means.min(), means.max()])
    assert levels_of(preview) == pytest.approx(255 * (means - means.min()) / np.ptp(means), abs=0.51)
    assert len(json.dumps(preview)) < ink.nbytes / 30


def test_a_3d_field_is_shown_by_slices_and_a_1d_field_as_a_graph(daemon):
    site = Site(daemon)
    job = daemon.simctl.json("submit", write_still("cells: [8, 4, 6] spacing: [1, 1, 1]", "100*z + x"))["id"]
    for asked, index in [({}, 3), ({"slice": 0}, 0), ({"slice": 5}, 5)]:
        preview = site.call("GetPreview", id=job, **asked)
        assert (preview["slices"], preview["view"]["slice"]) == (6, index)
        assert preview["picture"]["least"] == pytest.approx(100 * (index + 0.5) + 0.5)
        assert levels_of(preview).shape == (256, 512)
    assert "not from 0 to 5" in site.call("GetPreview", 400, id=job, slice=6)["message"]
    assert '"d"' in site.call("GetPreview", 400, id=job, field="d")["message"]
    assert "0 snapshots" in site.call("GetPreview", 400, id=job, snapshot=0)["message"]

    job = daemon.simctl.json("submit", write_still("cells: [5000] spacing: [1]", "if(x == 1234.5, -7, x)"))["id"]
    graph = site.call("GetPreview", id=job)["graph"]
    assert (graph["x"][0], graph["x"][-1], len(graph["x"]) <= 1026) == (0.5, 4999.5, True)
    assert graph["y"] == pytest.approx([-7 if x == 1234.5 else x for x in graph["x"]], abs=1e-6)
    assert 1234.5 in graph["x"]


def test_a_long_series_keeps_its_ends_and_extremes(daemon):
    problem = write_problem(time="step: 0.01 steps: 5000", more="output { series_every: 1 }")
    job = daemon.simctl.json("submit", problem, "--out", "out")["id"]
    rows = read_series("out/series.csv")
    curves = Site(daemon).call("GetPreview", id=job)["series"]
    assert [curve["y_name"] for curve in curves] == list(rows.dtype.names[2:])
    for curve in curves:
        values = rows[curve["y_name"]]
        assert 512 <= len(curve["x"]) <= 1026
        assert curve["y"] == list(values[np.searchsorted(rows["time"], curve["x"])])
        assert (curve["x"][0], curve["x"][-1]) == (0, 50)
        assert (min(curve["y"]), max(curve["y"])) == (values.min(), values.max())


@pytest.mark.parametrize(
    ("example", "changes", "field", "quantity"),
    [
        ("ramp", ["euler.max_iterations=3"], "velocity", "|velocity|"),
        ("plume", ["transport.max_iterations=1"], "phi", "phi"),
        ("melt", ["time.steps=150"], "position", "z"),
    ],
)
def test_meshes_and_atoms_look_as_in_the_results(daemon, example, changes, field, quantity):
    job = daemon.simctl.detach(EXAMPLES / f"{example}.txtpb", "--no-check", *settings(*changes))
    daemon.simctl.start("watch", job, "--out", "out").communicate()
    picture = Site(daemon).call("GetPreview", id=job, field=field)["picture"]
    assert picture["quantity"] == quantity
    assert np.array_equal(decode_png(picture["png"]), Image.open(f"out/{field}.png"))


def test_a_job_without_fields_says_why_and_a_cancelled_one_shows_its_last_snapshot(daemon):
    site = Site(daemon)
    problem = write_problem(time="step: 0.01 steps: 999999999", more="output { snapshot_times: [0, 0.07] }")
    running, queued = daemon.simctl.detach(problem), daemon.simctl.detach(problem)
    wait_until(lambda: daemon.simctl.json("show", running)["snapshot_count"] == 2)
    assert site.call("GetPreview", id=queued)["note"] == "It has no fields yet."
    assert site.call("GetPreview", id=running, snapshot=0)["step"] == 0
    for job in queued, running:
        daemon.simctl("cancel", job)
    assert site.call("GetPreview", id=queued)["note"] == "It has left no fields."
    assert site.call("GetPreview", id=running)["step"] == 7


def test_rounding_is_no_pattern_and_a_blow_up_is_no_picture(daemon):
    site = Site(daemon)
    job = daemon.simctl.json("submit", write_problem(ink='formula: "1 + 3e-7*uniform()"'))["id"]
    assert np.ptp(levels_of(site.call("GetPreview", id=job))) == 0
    Path("wild.txtpb").write_text("""grid { cells: [4, 4] length: [1, 1] } time { step: 1 steps: 99 }
        phase_field { field { name: "c" initial { formula: "x" } source { formula: "log(c)" } } }""")
    job = daemon.simctl.json("submit", "wild.txtpb", "--dump-every", 1, status=3)["id"]
    assert "not finite" in site.call("GetPreview", id=job)["note"]


@pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=needs_mpi)])
def test_a_running_job_is_drawn_as_it_is_at_that_step(start_daemon, device, ranks):
    """At a Courant number of 1, the ink moves by exactly one cell a step."""
    daemon = start_daemon(config=OPEN_WEB, gpu=device == "GPU")
    problem = write_problem(
        cells="[512, 16]",
        grid="spacing: [1, 1] periodic: [true, true]",
        time="step: 1 steps: 999999999",
        ink='formula: "x < 1"',
        v="constant: 0",
        more="output { series_every: 1000 }",
    )
    site, job = Site(daemon), daemon.simctl.detach(problem, "--ranks", ranks)
    preview = live(site, job)
    for _ in range(2):
        known = preview["step"]
        preview = live(site, job, known_step=known)
        assert preview["step"] > known
        assert list(np.flatnonzero(levels_of(preview)[0])) == [preview["step"] % 512]
        assert preview["series"][0]["x"][-1] == preview["step"] // 1000 * 1000
