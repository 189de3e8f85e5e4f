"""Trouble on the judge's side is never a student's verdict; and what the sandbox shows of a host."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest
from contests import HONEST, SOLVER, grade, wait_for_program, write_contest, write_entry
from harness import BUILD, EXAMPLES, has_ended, wait_until


@pytest.fixture
def open_folder():
    """One that every user can enter, unlike pytest's own."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


def test_without_a_sandbox_nothing_is_graded_until_it_is_mended(start_daemon, open_folder):
    bwrap = open_folder / "bwrap"
    bwrap.write_text("#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n")
    bwrap.chmod(0o755)
    simctl = start_daemon(PATH=f"{open_folder}:{os.environ['PATH']}").simctl
    why = "the sandbox cannot start: bwrap: No permissions to create new namespace"
    assert f"nothing can be graded yet, as {why}" in simctl("contest", "create", write_contest()).stderr
    entry = simctl.json("grade", "course", write_entry(), status=3)
    assert (entry["verdict"], entry["error"]) == ("VERDICT_UNSPECIFIED", {"reason": "JUDGE_FAULT", "message": why})
    assert "1 of the entries is yet to be graded" in simctl.refusal("contest", "export", "course")
    assert ",NOT_GRADED," in simctl("contest", "export", "course", "--partial").stdout

    bwrap.rename(open_folder / "broken")
    (mended,) = simctl.json("regrade", "course", "--ungraded")["entries"]
    assert (mended["verdict"], mended["create_time"]) == ("ACCEPTED", entry["create_time"])
    (open_folder / "broken").rename(bwrap)
    assert simctl.json("regrade", entry["id"], status=3)["verdict"] == "ACCEPTED"
    assert len(simctl.json("leaderboard", "course")["rows"]) == 1
    assert "yet to be graded or regraded" in simctl.refusal("contest", "export", "course")
    assert "sandbox" not in simctl("contest", "export", "course", "--format", "gradescope", "--partial").stdout


def test_a_damaged_reference_is_the_judges_fault(daemon, simctl):
    simctl("contest", "create", write_contest())
    reference = max(daemon.arrays(), key=lambda file: file.stat().st_size)
    reference.write_bytes(bytes(reference.stat().st_size))
    entry = simctl.json("grade", "course", write_entry(), status=3)
    assert (entry["verdict"], entry["error"]["reason"]) == ("VERDICT_UNSPECIFIED", "CORRUPT_DATA")
    simctl("contest", "create", "course.txtpb", "--force")
    assert simctl.json("regrade", entry["id"])["verdict"] == "ACCEPTED"


@pytest.mark.parametrize("blow", ["worker", "crash", "stop"])
def test_an_interrupted_grading_starts_again_and_leaves_no_process(daemon, simctl, blow):
    simctl("contest", "create", write_contest())
    entry = simctl("grade", "course", write_entry(body="usleep(700000);" + HONEST), "--detach").stdout.strip()
    program = wait_for_program(daemon)
    program.suspend()
    if blow == "worker":
        psutil.Process(daemon.worker_of(entry)).kill()
    else:
        getattr(daemon, blow)()
    wait_until(lambda: has_ended(program))
    if blow != "worker":
        daemon.start()
    graded = simctl.json("wait", entry)
    assert (graded["verdict"], graded["earlier"]) == ("ACCEPTED", [])
    assert "cc -O1" in graded["build_log"]


def test_a_folder_of_the_config_is_shown_without_the_data_and_socket_in_it(start_daemon, open_folder):
    (open_folder / "data").mkdir()
    (open_folder / "tool").write_text("a shared tool\n")
    daemon = start_daemon(
        open_folder / "data", listen=f"unix:{open_folder}/sock", config=f'contests {{ folder: "{open_folder}" }}'
    )
    for path in [open_folder / "data", open_folder / "sock"]:
        path.chmod(0o777)  # as they are to the sandbox of a daemon that is not root
    daemon.simctl("contest", "create", write_contest())
    makefile = f"main:\n\t@cd {open_folder}; cat tool; ls -A data; test -S sock && echo a socket; touch new; false\n"
    log = grade(daemon.simctl, "COMPILE_ERROR", "course", write_entry(makefile=makefile))["build_log"]
    assert log.startswith("a shared tool\ntouch: cannot touch 'new': Read-only file system\n")


def test_a_daemon_that_is_not_root_grades_too(start_daemon, open_folder):
    if os.geteuid() != 0:
        pytest.skip("all the other tests show it")
    (open_folder / "bin").mkdir()
    for program in ["simserve", "simworker", "simbox", "bwrap"]:
        shutil.copy(shutil.which(program, path=f"{BUILD}/bin:{os.environ['PATH']}"), open_folder / "bin")
    if (BUILD / "lib").exists():
        shutil.copytree(BUILD / "lib", open_folder / "lib")
    os.chown(open_folder, 12345, 12345)
    script = f'shift; exec setpriv --reuid 12345 --regid 12345 --clear-groups {open_folder}/bin/simserve "$@"'
    simctl = start_daemon(open_folder / "data", wrapper=["sh", "-c", script, "sh"]).simctl
    simctl("contest", "create", write_contest(rules="processes: 4"))  # which is fewer than the daemon's threads
    grade(
        simctl, "ACCEPTED", "course", write_entry(body="if (fork() == 0) _exit(0); if (wait(0) < 0) abort();" + HONEST)
    )


def test_a_run_has_its_GPU_alone_and_a_build_has_none(_gpu, start_daemon):  # noqa: PT019
    daemon = start_daemon(gpu=True)
    simctl = daemon.simctl
    solve = ["submit", EXAMPLES / "gray-scott.txtpb", "--out", "result", "--force"]
    assert simctl.json(*solve)["verdict"] == "PASSED"
    simctl("contest", "create", write_contest(hidden=True, repeats=2))
    simctl("toolkit", "work")
    with Path("work/Makefile").open("a") as makefile:
        makefile.write("$(info devices: $(wildcard /dev/nvidia*).)\n")
    entry = grade(simctl, "ACCEPTED", "course", "work", "--command", "echo /dev/nvidia[0-9]*; ./main")
    assert "devices: .\n" in entry["build_log"]
    assert "warning" not in entry["build_log"]  # such as that -arch=native found no GPU
    assert (entry["device"]["kind"], entry["gpus"]) == ("GPU", 1)
    nodes, first_line, *_ = entry["problems"][0]["output"].splitlines()
    assert len(nodes.split()) == 1
    assert first_line.startswith("tk_init")  # and not that it uses the CPU

    waiting = simctl("grade", "course", write_entry(body="pause();"), "--detach").stdout.strip()
    wait_for_program(daemon)
    users = ["nvidia-smi", "--query-compute-apps=pid", "--format=csv,noheader"]
    assert subprocess.check_output(users, text=True) == ""
    simctl("cancel", waiting)
    assert simctl.json(*solve)["verdict"] == "PASSED"
    assert subprocess.check_output(users, text=True) != ""


def test_a_fault_on_the_GPU_is_the_programs_own(_gpu, start_daemon):  # noqa: PT019
    simctl = start_daemon(gpu=True).simctl
    simctl("contest", "create", write_contest(rules="time_limit_seconds: 4"))
    simctl("toolkit", "work")
    sample = Path("work/gpu.cu").read_text()
    for verdict, line in [
        ("RUNTIME_ERROR", "  next[1L << 40] = 0;\n"),
        ("TIME_LIMIT", "  for (long start = clock64(); clock64() - start < 20'000'000'000;) continue;\n"),
        ("ACCEPTED", ""),
    ]:
        Path("work/gpu.cu").write_text(sample.replace("  float rows[4];\n", line + "  float rows[4];\n"))
        grade(simctl, verdict, "course", "work")


def test_an_answer_may_be_in_any_memory_that_the_host_shares_with_the_GPU(_gpu, start_daemon):  # noqa: PT019
    simctl = start_daemon(gpu=True).simctl
    simctl("contest", "create", write_contest())
    simctl("toolkit", "work")
    Path("work/main.cc").unlink()
    shutil.copy(SOLVER.with_name("gpu_memory.cu"), "work/main.cu")
    for kind, verdict, text in [
        ("pinned", "ACCEPTED", "CHECK OK"),
        ("registered", "ACCEPTED", "CHECK OK"),
        ("managed", "ACCEPTED", "CHECK OK"),
        ("device", "RUNTIME_ERROR", "floats in host memory"),
        ("held", "WRONG_ANSWER", "kept the means to change its answer"),
        ("hoard", "MEMORY_LIMIT", "of memory"),
    ]:
        (result,) = grade(simctl, verdict, "course", "work", "--command", f"./main {kind}")["problems"]
        assert text in result["message"] + result["output"], kind
