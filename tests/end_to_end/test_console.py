"""What simctl says."""

import os
import pty
import re
import shlex
import signal

import pytest
from harness import ENDLESS, Simctl, read_until, write_problem

COMMANDS = ["submit", "watch", "wait", "show", "cancel", "get", "list", "status", "validate", "convert", "doctor"]
COMMANDS += ["reference", "reference add", "reference list", "reference remove", "compare", "tune"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(command):
    assert f"Examples:\n  simctl {command}" in Simctl()(*command.split(), "--help").stdout


def test_a_terminal_gets_a_bar_with_rate_and_time_left(simctl, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    ours, theirs = pty.openpty()
    simctl.start("submit", write_problem(**ENDLESS), stderr=theirs)
    os.close(theirs)
    shown = ""
    while shown.count(" left") < 2:
        shown += os.read(ours, 4096).decode()
    os.close(ours)
    assert re.search(r"\r\x1b\[K\[#*-+\] +0%  step \d+  [\d.]+ [kMGT] updates/s  .* left", shown)


def test_a_pipe_gets_plain_lines_and_ctrl_c_leaves_the_job_running(simctl):
    submit = simctl.start("submit", write_problem(**ENDLESS))
    assert re.fullmatch(r" +0%  step \d+  [\d.]+ [kMGT] updates/s  [\w. ]+ left\n", read_until(submit.stderr, " left"))
    submit.send_signal(signal.SIGINT)
    advice = read_until(submit.stderr, "interrupted")
    assert submit.wait() == 130
    watch, _, cancel = (shlex.split(command) for command in re.findall("`simctl (.*?)`", advice))
    assert simctl.json("show", watch[1])["state"] == "RUNNING"
    simctl(*cancel)
    assert "was cancelled" in simctl(*watch, status=3).stdout


def test_a_waiting_job_says_why(simctl):
    running = simctl.detach(write_problem(**ENDLESS))
    simctl.wait_for_steps(running)
    simctl.detach(write_problem())
    submit = simctl.start("submit", write_problem())
    assert f"is running job {running}; 1 job is ahead" in read_until(submit.stderr, "Waiting: the CPU")
    simctl("cancel", running)
    assert submit.wait() == 0


def test_without_a_gpu_auto_says_so_and_gpu_is_refused(daemon, simctl):
    reason = simctl.json("status")["no_gpu_reason"]
    assert reason
    notes = simctl("submit", write_problem()).stderr
    assert f"using the CPU, as the server has no GPU: {reason}" in notes
    assert f"to {daemon.address}" in notes
    assert reason in simctl.refusal("submit", write_problem(), "--device", "gpu")
    assert reason in simctl("doctor").stdout


def test_detach_prints_only_the_id(simctl):
    assert re.fullmatch("[a-z0-9]{8}\n", simctl("submit", write_problem(), "--detach").stdout)


def test_json_is_one_value_for_errors_too(simctl):
    for arguments, status, reason in [
        (["submit"], 2, "INVALID_INPUT"),
        (["frobnicate"], 2, "INVALID_INPUT"),
        (["submit", "missing.txtpb"], 2, "FILE_ERROR"),
        (["submit", write_problem(), "--set", "time.stepz=1"], 2, "INVALID_INPUT"),
        (["show", "nosuchid"], 2, "NOT_FOUND"),
        (["status", "--server", "unix:nobody.sock"], 4, "UNREACHABLE"),
    ]:
        assert simctl.json(*arguments, status=status)["error"]["reason"] == reason


def test_slips_on_the_command_line_are_named():
    assert '"sumbit" is not a command' in Simctl().refusal("sumbit", "flow.txtpb")
    assert "no/flow.pb: No such file" in Simctl().refusal("convert", write_problem(), "no/flow.pb")


def test_lists_are_newest_first_and_limited(simctl):
    jobs = [simctl.detach(write_problem()) for _ in range(3)]
    assert [job["id"] for job in simctl.json("list", "--limit", 2)["jobs"]] == jobs[:0:-1]
    assert [line.split()[0] for line in simctl("list", "--all").stdout.splitlines()] == ["ID", *jobs[::-1]]
