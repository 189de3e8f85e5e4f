"""deploy/rootless, run by an ordinary user."""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest
from contests import write_contest, write_entry
from harness import ROOT

pytestmark = pytest.mark.skipif(not (ROOT / "deploy/rootless").exists(), reason="a bundle has no sources")

NOBODY = 65534
SOURCES = ["CMakeLists.txt", "README.md", "client", "deploy", "docs", "examples", "kernels", "proto", "server"]
SYSROOT = "env/x86_64-conda-linux-gnu/sysroot"


class User:
    """Whoever runs the tests, or nobody in place of root, in a new home."""

    def __init__(self, home):
        self.home = home
        self.prefix = home / ".local/opt/simserve"
        self.identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        if self.identity:
            os.chown(home, NOBODY, NOBODY)

    def copy(self, *paths):
        subprocess.run(["cp", "-r", "--parents", *paths, self.home], cwd=ROOT, check=True)

    def run(self, *command, status=0, **variables):
        inherited = {name: value for name, value in os.environ.items() if not re.match("XDG|SIMCTL|MAMBA|CONDA", name)}
        done = subprocess.run(
            command,
            cwd=self.home,
            env=inherited | {"HOME": str(self.home)} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **self.identity,
        )
        assert done.returncode == status, done.stdout
        return done.stdout

    def stop_daemons(self):
        daemons = [each for each in psutil.process_iter(["exe"]) if each.info["exe"] == f"{self.prefix}/bin/simserve"]
        for daemon in daemons:
            daemon.terminate()
        psutil.wait_procs(daemons, timeout=10)


@contextlib.contextmanager
def new_user():
    # Only their owner can reach pytest's folders.
    with tempfile.TemporaryDirectory() as home:
        user = User(Path(home).resolve())
        try:
            yield user
        finally:
            user.stop_daemons()


@pytest.fixture
def user():
    """Has the script, and a PATH with only what it needs to check the host and a micromamba that fails."""
    with new_user() as user:
        user.copy("deploy/rootless")
        (user.home / "bin").mkdir()
        for name in ["bash", "cat", "dirname", "getconf", "head", "ls", "mkdir", "realpath", "sort", "touch", "uname"]:
            (user.home / "bin" / name).symlink_to(shutil.which(name, path=os.defpath))
        replace(user, "micromamba", 'echo "glibc $CONDA_OVERRIDE_GLIBC: $*"; exit 7')
        yield user


def replace(user, program, script):
    path = user.home / "bin" / program
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def attempt(user, *arguments, status=2):
    return user.run("deploy/rootless", *arguments, status=status, PATH=str(user.home / "bin"))


def test_bad_arguments_are_refused_before_anything_is_made(user):
    for arguments in [["--gpu"], ["one", "two"], [""]]:
        assert attempt(user, *arguments).startswith("Usage: deploy/rootless")
    assert "may hold only letters" in attempt(user, "my programs")
    assert "bin holds other files" in attempt(user, "bin")
    assert "You cannot write to /proc/simserve" in attempt(user, "/proc/simserve")
    user.home.chmod(0o500)
    assert "Use a copy of your own" in attempt(user)
    assert sorted(path.name for path in user.home.iterdir()) == ["bin", "deploy"]


def test_an_unfit_host_is_refused_with_what_it_lacks(user):
    assert "There is no mpicc on the PATH" in attempt(user, "--mpi")
    (user.home / "bin/micromamba").unlink()
    assert "There is no micromamba, mamba or conda" in attempt(user)
    replace(user, "getconf", "echo glibc 2.17")
    assert "needs glibc 2.28, and this host has glibc 2.17" in attempt(user)
    replace(user, "getconf", "exit 1")
    assert "this host has no glibc" in attempt(user)
    replace(user, "uname", "echo Linux aarch64")
    assert "not Linux aarch64" in attempt(user)
    assert not user.prefix.exists()


def test_the_oldest_host_asks_only_conda_forge_and_can_try_again(user):
    replace(user, "getconf", "echo glibc 2.28")
    with_cuda, without = attempt(user, status=7), attempt(user, "--cpu-only", status=7)
    for request in with_cuda, without:
        assert "glibc 2.28: create" in request
        assert f"--prefix {user.prefix}/env --override-channels --channel conda-forge " in request
    assert "cuda-nvcc" in with_cuda
    assert "cuda" not in without


@pytest.fixture(scope="module")
def owner():
    """Has installed Simserve in a shell that a cluster's modules have filled, and then removed the sources."""
    if not (micromamba := shutil.which("micromamba")):
        pytest.skip("micromamba is missing")
    with new_user() as user:
        user.copy(*SOURCES)
        module = user.home / "module"
        module.mkdir()
        (module / "sqlite3.h").write_text("#error a module's header\n")
        (module / "libstdc++.so.6").write_text("a module's library\n")
        variables = {"CPATH": str(module), "CXXFLAGS": "--no-such-flag", "MAMBA_EXE": shutil.copy(micromamba, module)}
        install = ["deploy/rootless", "--cpu-only", *(["--mpi"] if shutil.which("mpicc") else [])]
        assert "Installed simctl" in user.run(*install, **variables)
        user.second_install = user.run(*install, **variables)
        subprocess.run(["rm", "-r", "build-rootless", *SOURCES], cwd=user.home, check=True)
        yield user


@pytest.fixture
def submit(owner):
    """The README's command."""
    yield [owner.prefix / "bin/simctl", "submit", owner.prefix / "share/simserve/examples/rotating-disc.txtpb"]
    owner.stop_daemons()


def expect_namespaces(user):
    try:
        user.run(user.prefix / "bin/bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true")
    except AssertionError as refusal:
        if "namespace" in str(refusal) or "not permitted" in str(refusal):
            pytest.skip("this host denies namespaces to ordinary users")
        raise


@pytest.mark.long
def test_a_second_install_fetches_and_compiles_nothing(owner):
    assert "Installed simctl" in owner.second_install
    assert not re.search("Installing|Building", owner.second_install)


@pytest.mark.long
def test_the_example_passes_whatever_libraries_a_module_offers(owner, submit):
    assert "CHECK OK" in owner.run(*submit, LD_LIBRARY_PATH=str(owner.home / "module"))


@pytest.mark.long
def test_it_has_its_examples_formats_figures_and_man_pages(owner, submit):
    simctl = submit[0]
    assert "# cells: " in owner.run(simctl, "example", "cavity")
    owner.run(*submit, "--out", "disc", "--format", "hdf5")
    assert "CHECK OK" in owner.run(simctl, "compare", "disc/fields.h5:fields/ink", "disc/ink.npy")
    assert "ink.gif" in owner.run(simctl, "render", "disc", MPLCONFIGDIR=str(owner.home))
    assert "--sweep" in owner.run("man", "simctl-submit", PATH=f"{simctl.parent}:{os.defpath}")


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("mpicc"), reason="mpicc is missing")
def test_the_example_passes_on_ranks_of_the_hosts_mpi(owner, submit):
    assert "CHECK OK" in owner.run(*submit, "--ranks", "2")


@pytest.mark.long
def test_no_program_or_library_asks_for_more_than_glibc_2_28(owner):
    programs = [path.resolve() for path in (owner.prefix / "bin").iterdir() if path.name != "simrank"]
    assert len(programs) == 6
    libraries = {Path(path) for path in re.findall(r"=> (\S+)", owner.run("ldd", *programs))}
    own = {path for path in libraries if path.is_relative_to(owner.prefix)}
    assert all((owner.prefix / SYSROOT / "lib64" / path.name).exists() for path in libraries - own), libraries - own
    for path in [*programs, *own]:
        needs = subprocess.check_output(["readelf", "--version-info", path], text=True)
        versions = re.findall(r"Name: GLIBC_(\S+)", needs)
        assert versions or path in own
        assert all(re.fullmatch(r"2\.(1?\d|2[0-8])(\.\d+)?", each) for each in versions), (path, versions)


@pytest.mark.long
def test_the_example_passes_on_a_host_with_nothing_but_glibc_2_28(owner, submit):
    expect_namespaces(owner)
    sysroot = owner.prefix / SYSROOT
    host = [owner.prefix / "bin/bwrap", "--unshare-all", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    host += ["--die-with-parent", "--bind", owner.home, owner.home, "--ro-bind", sysroot / "lib64", "/lib64"]
    assert "version 2.28" in owner.run(*host, "/lib64/libc.so.6")
    assert "CHECK OK" in owner.run(*host, *submit, XDG_DATA_HOME="/tmp")


@pytest.mark.long
def test_an_entry_is_graded_in_the_sandbox(owner, submit):
    expect_namespaces(owner)
    simctl, path = submit[0], f"{owner.prefix}/bin:{os.defpath}"
    owner.run(simctl, "contest", "create", write_contest(folder=owner.home), PATH=path)
    assert "ACCEPTED" in owner.run(simctl, "grade", "course", write_entry(owner.home / "entry"))
