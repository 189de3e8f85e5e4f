"""The config file, the log, health, the doctor and the systemd unit."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from api_client import Api
from harness import ROOT, SIMSERVE, Simctl, read_until, refused_start, wait_until, write_problem


def problems(simctl, status):
    findings = simctl.json("doctor", status=status)["findings"]
    return [f"{finding['subject']}: {finding['text']}" for finding in findings if finding["level"] == "problem"]


def test_a_config_file_is_enough(tmp_path):
    Path("etc").mkdir()
    Path("etc/config").write_text('data: "../jobs"\nlisten: "unix:s.sock"\nidle_exit_seconds: 2\n')
    with subprocess.Popen([SIMSERVE, "--config", "etc/config"], stderr=subprocess.PIPE, text=True) as daemon:
        read_until(daemon.stderr, "is listening")
        assert Simctl(SIMCTL_SERVER="unix:etc/s.sock").json("status")["data_folder"] == str(tmp_path / "jobs")
        read_until(daemon.stderr, "stopping: idle")
    Path("etc/config").write_text('data: "other"\nretension { days: 1 }')
    assert re.search("etc/config.*2.*retension", refused_start("--config", "etc/config"))
    Path("etc/config").write_text("retention.days: 1")
    assert "outer { inner: 1 }" in refused_start("--config", "etc/config")
    Path("etc/config").write_text('data: "$HOME/jobs"')
    assert "only a shell knows $" in refused_start("--config", "etc/config")
    assert "--data is required" in refused_start()


def test_the_shipped_config_states_the_defaults(start_daemon):
    text = re.sub(r"(?m)^# (?=[a-z_]+(:| \{))", "", (ROOT / "deploy/systemd/simserve.txtpb").read_text())
    assert "\nlimits {" in text
    assert start_daemon(config=text).simctl.json("limits") == start_daemon("plain").simctl.json("limits")


def test_the_log_has_a_line_for_each_state_and_none_for_a_step(daemon, simctl):
    more = r'name: "two\nlines" output { series_every: 1 snapshot_every: 10 }'
    job = simctl.json("submit", write_problem(time="step: 0.01 steps: 300", more=more))["id"]
    wait_until(lambda: "is SUCCEEDED" in daemon.log.read_text())
    lines = daemon.log.read_text().split("is listening")[1].splitlines()[1:]
    assert [re.search(f"job={job} user=local is ([A-Z]+)", line)[1] for line in lines] == [
        "QUEUED",
        "RUNNING",
        "SUCCEEDED",
    ]


@pytest.fixture
def daemon_with_worker(start_daemon, worker_wrapper):
    return lambda commands, **options: start_daemon(wrapper=worker_wrapper(commands), **options)


def test_health_follows_the_workers(daemon_with_worker, tmp_path):
    daemon = daemon_with_worker(f'[ -e "{tmp_path}/broken" ] && exit 7')
    with Api(daemon.address) as api:
        assert api.is_serving()
        Path("broken").touch()
        os.kill(daemon.simctl.json("status")["workers"][0]["pid"], signal.SIGKILL)
        wait_until(lambda: not api.is_serving())
        wait_until(lambda: "exited with status 7" in problems(daemon.simctl, 3)[0])
        job = daemon.simctl.detach(write_problem())
        Path("broken").unlink()
        assert daemon.simctl.json("wait", job)["attempts"] == 1
        wait_until(api.is_serving)
        assert problems(daemon.simctl, 0) == []


def test_a_worker_that_hangs_as_it_starts_is_not_healthy(daemon_with_worker, tmp_path):
    commands = f'while [ "$1" = --device ] && [ ! -e "{tmp_path}/go" ]; do sleep 0.1; done'
    daemon = daemon_with_worker(commands, config="workers { silence_seconds: 2 }")
    with Api(daemon.address) as api:
        wait_until(lambda: not api.is_serving())
        assert "slow to start" in problems(daemon.simctl, 3)[0]
        Path("go").touch()
        wait_until(api.is_serving)


@pytest.mark.parametrize("fault", ["exec sleep 60", "kill -SEGV $$"], ids=["hangs", "crashes"])
def test_a_broken_driver_is_named_and_the_cpu_still_works(daemon_with_worker, fault):
    daemon = daemon_with_worker(f'[ "$1" = --list-devices ] && {fault}', config="workers { stall_seconds: 3 }")
    (problem,) = problems(daemon.simctl, 3)
    assert problem.startswith("driver: no GPU, so jobs use the CPU: the NVIDIA driver hangs or crashes")
    daemon.simctl("submit", write_problem())


def test_the_doctor_names_the_driver_of_a_working_gpu(daemon_on_device, device):
    report = daemon_on_device.simctl("doctor").stdout
    assert bool(re.search(r"ok +GPU", report)) == (device == "GPU")
    assert device == "CPU" or re.search(r"ok +driver +NVIDIA's, for CUDA \d+", report)


def test_the_doctor_names_what_is_wrong_with_the_connection(daemon):
    assert "no such socket" in problems(Simctl(), 4)[0]
    assert "not a socket" in problems(Simctl(SIMCTL_SERVER=f"unix:{daemon.data}"), 4)[0]
    daemon.crash()
    assert "its daemon has ended" in problems(daemon.simctl, 4)[0]


def test_the_doctor_names_what_is_wrong_with_the_data_folder(daemon, simctl):
    (daemon.data / ".drafts").rmdir()
    assert re.match(r"data: .*\.drafts: No such file", problems(simctl, 3)[0])
    Path("home/simserve").mkdir(parents=True)
    Path("home/simserve/simserve.db").write_text("not what it was")
    assert "restore it from a backup" in problems(Simctl(SIMCTL_SERVER="local"), 4)[0]


def test_the_doctor_names_a_damaged_database(daemon, simctl):
    simctl("submit", write_problem())
    daemon.stop()
    with (daemon.data / "simserve.db").open("r+b") as database:
        database.seek(4096)  # the root of the jobs' table
        database.write(b"\xff" * 4096)
    daemon.start()
    simctl("list", status=3)
    assert "simserve.db is damaged" in problems(simctl, 3)[0]


@pytest.mark.parametrize(("drop_ins", "exposure"), [([], 20), (["contests.conf"], 50)])
def test_systemd_accepts_the_unit_and_finds_it_hardened(drop_ins, exposure):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd-analyze is missing")
    unit = "".join((ROOT / "deploy/systemd" / name).read_text() for name in ["simserve.service", *drop_ins])
    Path("simserve.service").write_text(unit.replace("ExecStart=simserve", f"ExecStart={SIMSERVE}"))
    verified = subprocess.run(
        ["systemd-analyze", "verify", "--man=no", "simserve.service"], capture_output=True, text=True
    )
    assert (verified.returncode, verified.stderr) == (0, "")
    subprocess.run(
        ["systemd-analyze", "security", "--offline=yes", f"--threshold={exposure}", "simserve.service"], check=True
    )
