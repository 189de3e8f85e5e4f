"""Each way of installing, tried where the checkout cannot be seen."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, EXAMPLES, ROOT

pytestmark = [
    pytest.mark.packages,
    pytest.mark.skipif(BUILD != ROOT / "build" or not (ROOT / "CMakeLists.txt").exists(), reason="it packs build/"),
]

FETCH = """import json, sys, urllib.request
url = json.load(sys.stdin)["url"].split("#")[0]
print(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read().decode())"""

# The README's job, one that needs every other part of a worker, the helper for files, the manual and the web page.
FIRST_USE = f"""
simctl example rotating-disc --out disc.txtpb
simctl submit disc.txtpb --out disc --format hdf5
simctl example pfhub-7a --out waves.txtpb
simctl submit waves.txtpb --out waves --set time.end=0.01 --no-check
man -w simctl-web simserve
simctl web --no-browser --json | /usr/bin/python3 -c '{FETCH}'
"""


def run(*command, **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


def without_checkout(script, prefix):
    """Any daemon ends with the script."""
    hiding = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", ROOT, "--unshare-pid", "--proc", "/proc", "--die-with-parent"]
    variables = {"PATH": f"{Path(prefix).absolute()}/bin:{os.defpath}", "SIMCTL_SERVER": ""}
    return run(*hiding, "bash", "-e", "-o", "pipefail", "-c", script, env=os.environ | variables)


def expect_first_use(prefix):
    output = without_checkout(FIRST_USE, prefix)
    assert re.search(r"CHECK OK.*\(pfhub-7a\) succeeded.*<title>Simserve</title>", output, re.DOTALL), output
    assert Path("disc/fields.h5").exists()


def test_another_project_links_the_libraries_of_an_install():
    run("cmake", "--install", BUILD, "--prefix", "first place")
    Path("first place").rename("prefix")
    expect_first_use("prefix")
    script = """
        cmake -S prefix/share/simserve/examples/linking -B linked -DCMAKE_PREFIX_PATH="$PWD/prefix"
        cmake --build linked
        linked/submit disc.txtpb && mv ink.npy submitted.npy
        linked/advect"""
    assert re.search(r"CHECK OK.*\nt = 1\n", without_checkout(script, "prefix"))
    reference = np.load(EXAMPLES / "references/example-rotating-disc/ink.npy")
    for file in "submitted.npy", "ink.npy":
        assert np.load(file) == pytest.approx(reference, abs=1e-5)


def make_debs(*options):
    run(ROOT / "deploy/debs", *options, "debs")
    return {path.name.split("_")[0]: path for path in Path("debs").iterdir()}


def test_the_client_package_works_alone_and_the_server_package_completes_it(daemon):
    debs = make_debs()
    needs = {name: run("dpkg-deb", "--field", path, "Depends") for name, path in debs.items()}
    assert "libc6" in needs["simserve-client"]
    assert not re.search("cuda|nvidia|fftw|mpi|simserve", needs["simserve-client"])
    assert "simserve-client (= " in needs["simserve-server"]
    assert not re.search("cuda|nvidia|mpi", needs["simserve-server"])

    run("dpkg-deb", "--extract", debs["simserve-client"], "root")
    assert sorted(path.name for path in Path("root/usr/bin").iterdir()) == ["simctl", "simfiles"]
    script = f"""simctl submit root/usr/share/simserve/examples/rotating-disc.txtpb --server {daemon.address}
        simctl status || echo "status $?" """
    assert re.search("CHECK OK.*simserve-server.*status 4", without_checkout(script, "root/usr"), re.DOTALL)

    run("dpkg-deb", "--extract", debs["simserve-server"], "root")
    expect_first_use("root/usr")
    assert Path("root/lib/systemd/system/simserve.service").exists()
    assert str(ROOT) not in run("readelf", "--dynamic", *Path("root/usr/bin").iterdir())


def test_a_bundle_runs_from_any_folder_on_its_own_libraries():
    run(ROOT / "deploy/bundle", "bundle.tar")
    Path("my tools").mkdir()
    run("tar", "--extract", "--file", "bundle.tar", "--directory", "my tools", "--strip-components", "1")
    expect_first_use("my tools")
    from_host = re.findall(r"=> /(?:usr/)?lib\S*/(lib[\w+]+)\.so", run("ldd", "my tools/bin/simserve"))
    assert set(from_host) <= {"libc", "libm", "libmvec", "libgcc_s", "libstdc++"}
    assert Path("my tools/docs/web.md").exists()


@pytest.mark.long
def test_apt_installs_the_packages_on_a_bare_debian_and_removes_them():
    if os.geteuid() != 0 or not shutil.which("debootstrap") or "bookworm" not in Path("/etc/os-release").read_text():
        pytest.skip("it needs root and debootstrap, on Debian 12")
    assert list(make_debs("--client-only")) == ["simserve-client"]
    make_debs()
    mirror = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Release: bookworm").split()[0]
    run("debootstrap", "--variant=minbase", "bookworm", "debian", mirror)
    shutil.copytree("/etc/apt", "debian/etc/apt", dirs_exist_ok=True, ignore_dangling_symlinks=True)
    shutil.copytree("debs", "debian/debs")
    script = """
        apt-get update -qq
        apt-get install -qq --no-install-recommends /debs/simserve-client_*.deb
        simctl validate /usr/share/simserve/examples/rotating-disc.txtpb
        apt-get install -qq --no-install-recommends /debs/simserve-server_*.deb
        cd /tmp
        runuser -u simserve -- env HOME=/tmp simctl submit /usr/share/simserve/examples/rotating-disc.txtpb
        apt-get purge -qq simserve-client"""
    inside = ["bwrap", "--bind", "debian", "/", "--dev", "/dev", "--unshare-pid", "--proc", "/proc", "--chdir", "/"]
    for file in "/etc/hosts", "/etc/resolv.conf", "/etc/ssl/certs":
        inside += ["--ro-bind", file, file]
    variables = {name: value for name, value in os.environ.items() if not re.match("XDG|SIMCTL", name)}
    variables |= {"PATH": "/usr/sbin:/usr/bin", "DEBIAN_FRONTEND": "noninteractive"}
    assert "CHECK OK" in run(*inside, "sh", "-ec", script, env=variables)
    assert not [*Path("debian/usr/bin").glob("sim*"), *Path("debian/etc").glob("simserve*")]


@pytest.mark.long
def test_a_clone_builds_runs_the_main_job_and_installs():
    """Of the last commit, as a new user has it."""
    run("git", "clone", "--quiet", ROOT.as_uri(), "clone")
    quick = {"CUDAARCHS": "75", "SIM_JOIN_SOURCES": "ON", "SIMCTL_LOCAL_IDLE_SECONDS": "1"}
    quick["XDG_DATA_HOME"] = str(Path("first").absolute())  # or its daemon would serve the install too
    assert "CHECK OK" in run("clone/deploy/quickstart", env=os.environ | quick)
    run("cmake", "--install", "clone/build", "--prefix", "prefix")
    shutil.rmtree("clone")
    expect_first_use("prefix")
