"""Installing the Python package, and its pages of the manual."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import simserve
from harness import EXAMPLES, ROOT, Simctl
from PIL import Image

PACKAGE = ROOT / "client/python"
FIRST_JOB = """
import sys, simserve
job = simserve.Client().submit(sys.argv[1]).wait()
simserve.figures.still(job).savefig("ink.png")
print(simserve.__file__, job.check)
"""


def run(*command, **variables):
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def git_url():
    """Of the package as it is in the working tree."""
    shutil.copytree(PACKAGE, "clone/client/python", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / ".gitignore", "clone")
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "a"],
    ):
        run("git", "-C", "clone", *words)
    return f"git+{Path('clone').absolute().as_uri()}#subdirectory=client/python"


def first_job(python, lab, **variables):
    """On a laptop that has neither simctl nor protoc."""
    laptop = {"SIMCTL_SERVER": lab.remote, "SIMCTL_TOKEN": lab.token("ada"), "PATH": ""}
    return run(python, "-c", FIRST_JOB, EXAMPLES / "rotating-disc.txtpb", **laptop | variables)


@pytest.mark.skipif(not (ROOT / "CMakeLists.txt").exists(), reason="a bundle's host may lack protoc")
def test_the_package_has_todays_api_and_version():
    run(PACKAGE / "refresh-api", "api.binpb")
    assert Path("api.binpb").read_bytes() == (PACKAGE / "simserve/api.binpb").read_bytes(), (
        "run client/python/refresh-api"
    )
    assert Simctl()("--version").stdout.split() == ["simctl", simserve.__version__]


def test_pip_makes_a_wheel_from_a_git_url_and_installs_it(lab):
    pytest.importorskip("flit_core")
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    run(*pip, "wheel", "--no-deps", "--no-index", "--no-build-isolation", git_url())
    (wheel,) = Path().glob("simserve-*-py3-none-any.whl")
    run(*pip, "install", "--no-deps", "--no-index", "--no-compile", "--target", "site", wheel)
    assert Path("site/simserve/py.typed").exists()
    assert "site/simserve/__init__.py CHECK OK" in first_job(sys.executable, lab, PYTHONPATH="site")


@pytest.mark.long
def test_a_new_environment_gets_the_newest_dependencies(lab):
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", git_url())
    assert re.search(r"venv/\S+ CHECK OK", first_job("venv/bin/python", lab))


def run_page(page, address):
    """Its blocks of Python, one after another, as a notebook's cells."""
    cells = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    Path("page.py").write_text("\n".join(cells))
    return run(sys.executable, "-W", "error:::simserve", "page.py", SIMCTL_SERVER=address, PYTHONPATH=str(PACKAGE))


def test_the_tutorial_runs_to_its_figure(daemon_on_device, device):
    printed = run_page("tutorial.md", daemon_on_device.address)
    (group,) = [job for job in daemon_on_device.simctl.json("list")["jobs"] if "group" in job]
    jobs = daemon_on_device.simctl.json("list", group["id"])["jobs"]
    assert {(job["state"], job["device"]["kind"], *sorted(job["fields"])) for job in jobs} == {
        ("SUCCEEDED", device, "u", "v")
    }
    assert {len(job["fields"]["u"]["shape"]) for job in jobs} == {3}
    rows = re.findall(r"wavelength ([\d.]+), theory ([\d.]+)", printed)
    assert len(rows) == len(jobs) == 3
    assert [float(row[0]) for row in rows] == pytest.approx([float(row[1]) for row in rows], rel=0.1)
    assert Image.open("patterns.png").width > 1000


def test_the_python_page_runs(daemon):
    Path("examples").symlink_to(EXAMPLES)
    assert "CHECK OK" in run_page("python.md", daemon.address)
