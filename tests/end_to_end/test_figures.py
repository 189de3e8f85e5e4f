"""`simctl render`, and the same figures from Python."""

import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import EXAMPLES, Simctl, settings
from matplotlib import colormaps, pyplot
from PIL import Image, ImageSequence
from simserve import Client, InvalidInput, Problem, figures

# Uniform in space, and c = rate * t.
RISING = Problem(
    grid={"cells": [8, 6], "length": [4, 3]},
    time={"step": 0.5, "steps": 2},
    parameters={"rate": 1},
    phase_field={"field": {"name": "c", "initial": 0, "source": "rate"}},
    output={"snapshot_every": 1},
)
RAMP = RISING.replace(
    {"phase_field.field.c.initial": "x + 10*y + 100*z", "parameters.rate": 0},
    grid={"cells": [8, 6, 4], "spacing": [0.5, 1, 2], "origin": [1, -2, 3]},
)


@pytest.fixture
def client(shared_daemon):
    yield Client(shared_daemon.address)
    pyplot.close("all")


def level_in(picture):
    """Where its commonest colour lies on the scale."""
    pixels = np.asarray(picture.convert("RGB")).reshape(-1, 3)
    colours, counts = np.unique(pixels[np.ptp(pixels, axis=1) > 20], axis=0, return_counts=True)
    scale = colormaps["viridis"](np.arange(256))[:, :3] * 255
    return np.linalg.norm(scale - colours[counts.argmax()], axis=1).argmin() / 255


def texts_in(svg):
    """matplotlib puts each text in a comment beside its outline."""
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    return {note.text.strip() for note in ElementTree.parse(svg, parser).iter(ElementTree.Comment)}


def test_render_animates_on_one_scale_and_plots_the_series(client):
    client.submit(RISING).save("run")
    written = Simctl().json("render", "run")["written"]
    assert written == ["run/figures/c.png", "run/figures/c.gif", "run/figures/series.png"]
    levels = [level_in(frame) for frame in ImageSequence.Iterator(Image.open(written[1]))]
    assert levels == pytest.approx([0, 0.5, 1], abs=0.02)
    assert Image.open(written[0]).info["dpi"] == pytest.approx((300, 300), abs=0.1)


def test_render_fetches_a_job_and_draws_the_slice_and_range_asked_for(client, shared_daemon):
    job = client.submit(RAMP)
    options = ["--slice", "y=2", "--range", "-100,1100", "--step", "1,last", "--format", "svg", "--out", "paper"]
    written = shared_daemon.simctl.json("render", job.id, *options)["written"]
    assert written == ["paper/c-y2_000000001.svg", "paper/c-y2.svg"]
    assert {"x", "z", "c", "t = 0.5, y = 0.5", "0", "1000"} <= texts_in(written[0])


def test_a_still_puts_each_value_at_its_place(client):
    job = client.submit(RAMP)
    for results in job, job.save("run"):
        axes, bar = figures.still(results, slice={"x": 1}).axes
        (image,) = axes.images
        assert (image.origin, list(image.get_extent())) == ("lower", [-2, 4, 3, 11])
        assert np.array(image.get_array()) == pytest.approx(
            1.75 + 10 * np.arange(-1.5, 4) + np.c_[[400, 600, 800, 1000]]
        )
        assert (axes.get_xlabel(), axes.get_ylabel(), bar.get_ylabel()) == ("y", "z", "c")
        assert bar.get_ylim() == pytest.approx((386.75, 1036.75))
        assert figures.still(results).axes[0].get_title() == "t = 1, z = 8"
        (line,) = figures.still(results, slice={"x": 0, "z": 0}).axes[0].lines
        assert line.get_ydata() == pytest.approx(401.25 + 10 * line.get_xdata())


def test_a_sweep_has_a_panel_or_a_curve_for_each_job(client):
    group = client.sweep(RISING, {"parameters.rate": [1, 2, 4]})
    for results in group, group.save("sweep"):
        *panels, bar = figures.still(results, step=1).axes
        assert [axes.get_title() for axes in panels] == ["rate = 1", "rate = 2", "rate = 4"]
        assert [axes.images[0].get_array().mean() for axes in panels] == pytest.approx([0.5, 1, 2])
        assert bar.get_ylim() == pytest.approx((0.5, 2))
        (axes,) = figures.series(results, "mean_c").axes
        assert [line.get_ydata()[-1] for line in axes.lines] == pytest.approx([1, 2, 4])


@pytest.mark.parametrize(("length", "rates"), [([5000, 1000], 3), ([1, 3], 2), ([60, 60], 7), ([1, 99], 1)])
def test_no_label_leaves_the_figure(client, length, rates):
    group = client.sweep(RISING.replace({"grid.length": length}), {"parameters.rate": 0.0123 * np.arange(1, rates + 1)})
    figure = figures.still(group)
    figure.savefig("a.png")
    drawn = figure.get_tightbbox()
    assert min(*drawn.min, *(figure.get_size_inches() - drawn.max)) >= 0


def test_titles_are_short_and_a_list_of_jobs_is_drawn_too(client):
    group = client.sweep(
        RISING, {"phase_field.field.c.kappa.constant": [0.1 + 0.2, 1 / 3], "parameters.rate": [1.00001, 1.00002]}
    )
    titles = [axes.get_title() for axes in figures.still(group).axes[:4]]
    assert titles[::3] == ["kappa = 0.3\nrate = 1.00001", "kappa = 0.3333\nrate = 1.00002"]
    assert len(figures.series(group[1:], "mean_c").axes[0].lines) == 3


@pytest.mark.parametrize("ending", ["png", *(pytest.param(each, marks=pytest.mark.long) for each in ("svg", "pdf"))])
def test_render_replaces_only_its_own_figures(client, ending):
    client.submit(RISING).save("run")
    options = ["render", "run", "--step", "last", "--format", ending, "--out", "."]
    Path(f"c.{ending}").write_text("an input")
    assert "which render did not draw" in Simctl().refusal(*options)
    Path(f"c.{ending}").unlink()
    Simctl()(*options)
    Simctl()(*options)


def test_a_job_that_failed_leaves_its_panel_empty(client):
    group = client.sweep(RISING, {"phase_field.field.c.initial": [np.full((6, 8), np.nan), 1]})
    assert [axes.get_title() for axes in figures.still(group).axes[:2]] == [
        "initial = array 0\nno results",
        "initial = 1",
    ]


def test_a_swept_text_is_not_taken_for_mathematics(client):
    figure = figures.still(client.sweep(RISING, {"name": ["$\\nonsense$ <b>", "b"]}))
    figure.savefig("a.svg")
    assert any("$\\nonsense" in text for text in texts_in("a.svg"))


def test_meshes_and_atoms(client, shared_daemon):
    mesh = {"box": {"cells": [3, 2], "length": [3, 2]}}
    job = client.submit(Problem(mesh=mesh, time={"step": 1e-9, "steps": 1}, transport={"initial": "x + 10*y"}))
    (cells,) = figures.still(job.save("mesh")).axes[0].collections
    centres = np.floor([path.vertices[:3].mean(axis=0) for path in cells.get_paths()]) + 0.5
    assert (len(centres), np.array(cells.get_array())) == (12, pytest.approx(centres @ [1, 10], abs=1e-5))

    shared_daemon.simctl("submit", EXAMPLES / "melt.txtpb", *settings("time.steps=160"), "--no-check", "--out", "melt")
    assert len(figures.still("melt", "velocity").axes[0].collections[0].get_offsets()) == 864
    (curve,) = figures.still("melt", "rdf").axes[0].lines
    assert curve.get_xydata() == pytest.approx(np.loadtxt("melt/rdf.csv", delimiter=",", skiprows=1)[:, :2])


def test_what_cannot_be_drawn_is_refused_with_the_cause(client):
    job = client.submit(RAMP)
    job.save("run")
    for options, cause in [
        ({"field": "d"}, "the fields are c"),
        ({"step": 7}, "try 1 or 2"),
        ({"slice": {"z": 4}}, "z goes from 0 to 3"),
        ({"range": (1, 1)}, "LOW,HIGH"),
        ({"colormap": "plaid"}, "no colormap 'plaid'"),
    ]:
        with pytest.raises((InvalidInput, LookupError), match=cause):
            figures.still("run", **options)
    Path("run/c.npy").write_bytes(Path("run/c.npy").read_bytes()[:200])
    assert "run: c.npy: is damaged" in Simctl().refusal("render", "run")
    assert not Path("run/figures").exists()
    assert "nor a folder of results" in Simctl().refusal("render", ".")
    Path("bare").write_text(f'#!/bin/sh\nexec {sys.executable} -S -I "$@"\n')
    Path("bare").chmod(0o755)
    assert "pip install matplotlib" in Simctl(SIMCTL_PYTHON="./bare").refusal("render", "run")
