"""The autotuner, and what a worker keeps between jobs."""

from pathlib import Path

import numpy as np
import pytest
from harness import contents, settings, write_problem

on_gpu = pytest.mark.parametrize("device", ["GPU"], indirect=True)


def sources_of(job):
    return {(kernel["variant"], kernel["source"]) for kernel in job["kernels"]}


@on_gpu
def test_a_choice_is_remembered_on_disk_and_changes_no_bit(daemon_on_device):
    daemon, simctl = daemon_on_device, daemon_on_device.simctl
    problem = write_problem(cells="[500, 300]", time="step: 0.001 steps: 200")
    ((default, source),) = sources_of(simctl.json("submit", problem, "--out", "untuned"))
    assert source == "DEFAULT"
    (kernel,) = simctl.json("tune", problem)["kernels"]
    assert (kernel["size_class"], kernel["trials"][0]["variant"]) == ("512x256", default)
    assert {trial["rejection"] for trial in kernel["trials"]} == {""}
    assert len(simctl.json("list")["jobs"]) == 1

    daemon.stop()
    file, other = daemon.data / "tuning.json", kernel["trials"][-1]["variant"]
    file.write_text(file.read_text().replace(kernel["variant"], other))
    daemon.start()
    assert sources_of(simctl.json("submit", problem, "--out", "tuned")) == {(other, "REMEMBERED")} != {default}
    assert contents("tuned") == contents("untuned")
    for change in "tuning=NEVER", "precision=FLOAT64", "grid.cells=[100,300]":
        assert simctl.json("submit", problem, *settings(change))["kernels"][0]["source"] == "DEFAULT"


@on_gpu
def test_tune_alone_covers_each_kind_of_kernel(daemon_on_device):
    kernels = daemon_on_device.simctl.json("tune", *settings("grid.cells=[512,512]"))["kernels"]
    assert {kernel["kernel"].split()[0] for kernel in kernels} == {"advection", "transform", "multigrid"}
    assert {trial["rejection"] for kernel in kernels for trial in kernel["trials"]} == {""}


def test_tune_needs_a_gpu_and_the_cpu_has_nothing_to_tune(simctl):
    assert "GPU" in simctl.refusal("tune")
    assert simctl.json("submit", write_problem(more="tuning: ALWAYS"))["kernels"] == []


def test_an_input_that_is_damaged_on_the_server_is_not_computed_with(daemon):
    np.save("ink", np.ones((16, 24)))
    problem = write_problem(ink='file: "ink.npy"')
    job = daemon.simctl.json("submit", problem)
    file = daemon.file_of(job["problem"]["advection"]["ink"]["array"])
    file.chmod(0o600)
    file.write_bytes(np.full((16, 24), 2.0).tobytes())
    assert daemon.simctl.json("submit", problem, "--out", "a", status=3)["error"]["reason"] == "CORRUPT_DATA"
    daemon.simctl("submit", problem, "--out", "b")
    assert np.load(Path("b/ink.npy")) == pytest.approx(1)
