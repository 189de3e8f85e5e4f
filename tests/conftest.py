import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.register_assert_rewrite("contests", "harness", "interruptions", "lab", "site_client", "slurm")
from harness import BUILD, SIMSERVE, Daemon  # noqa: E402
from lab import Lab  # noqa: E402
from slurm import Slurm  # noqa: E402

sys.path.append(str(BUILD / "generated"))
os.environ["MPLBACKEND"] = "agg"
os.environ["MPLCONFIGDIR"] = str(BUILD / "matplotlib")  # or each test would list the fonts anew


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """Keeps every test out of the user's own folders and servers."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.delenv("SIMCTL_TOKEN", raising=False)
    monkeypatch.delenv("SIMWORKER_TOKEN", raising=False)
    monkeypatch.delenv("SIMCTL_CA_FILE", raising=False)
    monkeypatch.setenv("SIMCTL_SERVER", f"unix:{tmp_path}/nobody.sock")
    monkeypatch.setenv("SIMCTL_RETRY_SECONDS", "0")
    monkeypatch.setenv("SIMCTL_PYTHON", sys.executable)
    monkeypatch.setenv("PATH", f"{BUILD}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("OMP_NUM_THREADS", "2")


@pytest.fixture
def daemon(tmp_path):
    """Without GPUs, whatever the host has."""
    with Daemon(tmp_path / "data") as running:
        yield running


@pytest.fixture(scope="module")
def shared_daemon(tmp_path_factory):
    """For many small tests that leave nothing running."""
    with Daemon(tmp_path_factory.mktemp("shared") / "data", OMP_NUM_THREADS="1") as running:
        yield running


@pytest.fixture
def start_daemon(tmp_path):
    """Takes the options of Daemon."""
    with contextlib.ExitStack() as running:
        yield lambda name="data", **options: running.enter_context(Daemon(tmp_path / name, **options))


@pytest.fixture
def start_lab(tmp_path):
    """Takes the options of Lab."""
    with contextlib.ExitStack() as running:
        yield lambda name="data", **options: running.enter_context(Lab(tmp_path / name, **options))


@pytest.fixture
def lab(start_lab):
    return start_lab()


@pytest.fixture
def slurm(tmp_path):
    with Slurm(tmp_path) as running:
        yield running


@pytest.fixture
def start_cluster(slurm, start_lab):
    return lambda config, **options: start_lab(
        slurm.private / "data", config=config, wrapper=slurm.inside, **slurm.variables | options
    )


@pytest.fixture
def worker_wrapper():
    """Gives the `wrapper` for a copy of simserve, beside a simworker that first runs the given shell commands."""

    def make(commands):
        Path("bin").mkdir()
        shutil.copy(SIMSERVE, "bin")
        Path("lib").symlink_to(BUILD / "lib")
        Path("bin/simworker").write_text(f'#!/bin/sh\n{commands}\nexec "{BUILD}/bin/simworker" "$@"\n')
        Path("bin/simworker").chmod(0o755)
        return ["sh", "-c", 'shift; exec bin/simserve "$@"', "sh"]

    return make


@pytest.fixture
def simctl(daemon):
    return daemon.simctl


@pytest.fixture(scope="session")
def _gpu():
    devices = json.loads(subprocess.check_output([BUILD / "bin/simworker", "--list-devices"]))
    if reason := devices["no_gpu_reason"]:
        (pytest.fail if os.environ.get("SIM_REQUIRE_GPU") else pytest.skip)(f"no GPU: {reason}")


@pytest.fixture(params=["CPU", "GPU"])
def device(request):
    if request.param == "GPU":
        request.getfixturevalue("_gpu")
    return request.param


@pytest.fixture
def daemon_on_device(tmp_path, device):
    """A daemon that runs jobs on each kind of device in turn."""
    with Daemon(tmp_path / "data", gpu=device == "GPU") as running:
        yield running


@pytest.fixture
def outside_data():
    if not os.environ.get("SIM_TEST_DATA"):
        pytest.skip("SIM_TEST_DATA is not set")
    return Path(os.environ["SIM_TEST_DATA"])
