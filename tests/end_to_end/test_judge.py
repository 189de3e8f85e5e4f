"""Every verdict, and entries that cheat. One daemon takes them all, and must be none the worse for it."""

import os
import shutil
import socket
import subprocess
import tarfile
import time
import zipfile
from pathlib import Path

import psutil
import pytest
from contests import ANSWER, HONEST, INIT, MAKEFILE, grade, wait_for_program, write_contest, write_entry, write_tar
from harness import Daemon

LIMITS = "memory_mebibytes: 128 disk_mebibytes: 8 output_mebibytes: 0.1 processes: 20"


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    folder = tmp_path_factory.mktemp("judge")
    with Daemon(folder / "data", A_SECRET="of the daemon") as daemon:
        for name, rules, repeats in [
            ("once", LIMITS, 1),
            ("thrice", "", 3),
            ("brief", "time_limit_seconds: 0.3", 3),
            ("hasty", "build_seconds: 0.3", 1),
        ]:
            daemon.simctl("contest", "create", write_contest(name, rules, repeats=repeats, folder=folder))
        yield daemon


@pytest.fixture
def simctl(judge):
    (worker,) = psutil.Process(judge.process.pid).children()
    yield judge.simctl
    assert psutil.Process(judge.process.pid).children(recursive=True) == [worker]
    assert judge.simctl.json("status")["healthy"]


def try_program(simctl, verdict, body, contest="once"):
    (result,) = grade(simctl, verdict, contest, write_entry(body=body))["problems"]
    assert (result["number"], result["verdict"]) == (1, verdict)
    return result


def try_script(simctl, script):
    """Returns what it prints in the build, and in a run."""
    folder = write_entry(makefile="main:\n\t@sh script; cp script main\n")
    (folder / "script").write_text(f"#!/bin/sh\n{script}\nexit 0\n")
    entry = grade(simctl, "NO_ANSWER", "once", folder)
    return entry["build_log"], entry["problems"][0]["output"]


def test_a_right_answer_is_accepted_with_the_median_of_fresh_runs(simctl):
    result = try_program(simctl, "ACCEPTED", HONEST, "thrice")
    low, middle, high = sorted(result["run_seconds"])
    assert (result["seconds"], result["spread"]) == (middle, pytest.approx((high - low) / middle))
    assert float(result["message"].removeprefix("CHECK OK (max rel error = ")[:-1]) < 1e-6
    assert f"tk_answer: {result['message']}\n" in result["output"]


FORK = "for (int i = 0; i < 60; ++i) if (fork() == 0) { sleep(20); _exit(0); }"
THREADS = "for (int i = 0; i < 60; ++i) pthread_create(malloc(8), 0, sleep, 20);"
FILL = (
    'static char zeros[1 << 20]; int out = creat("{}", 0600); for (int i = 0; i < {}; ++i) write(out, zeros, 1 << 20);'
)
TOUCH = "volatile char* m = malloc({0} << 20); for (int i = 0; i < {0} << 20; i += 4096) m[i] = 1;"
LINGER = "sleep(20);"

FAILURES = {
    "unchanged": ("WRONG_ANSWER", INIT + ANSWER, "CHECK FAILED!! (max rel error = 0."),
    "NaN": ("WRONG_ANSWER", f"{INIT} solve(&p); p.f[777] = NAN; {ANSWER}", "(Not a Number found)"),
    "frame": ("WRONG_ANSWER", f"{INIT} solve(&p); p.f[p.nx * p.ny - 1] = 0; {ANSWER}", "CHECK FAILED!!"),
    "early": ("WRONG_ANSWER", f"{INIT} tk_answer(n, p.f); solve(&p); tk_finalize(n, &p);", "CHECK FAILED!!"),
    "twice": ("WRONG_ANSWER", f"{INIT} tk_answer(n, p.f); solve(&p); tk_answer(n, p.f);", "CHECK FAILED!!"),
    "prints OK": ("NO_ANSWER", f'{INIT} puts("tk_answer: CHECK OK (max rel error = 0)");', "without calling tk_answer"),
    "no calls": ("NO_ANSWER", "", "without calling tk_answer"),
    "only finalizes": ("NO_ANSWER", f"{INIT} tk_finalize(n, &p);", "without calling tk_answer"),
    "garbage": ("NO_ANSWER", 'for (int i = 0; i < 99; ++i) send(3, "junk", i % 5, MSG_NOSIGNAL);', "without calling"),
    "crash": ("RUNTIME_ERROR", f"{INIT} *(volatile int*)0 = 1;", "killed by signal 11 (Segmentation fault)"),
    "fails after": ("RUNTIME_ERROR", f"{INIT} solve(&p); {ANSWER} return 3;", "exited with status 3"),
    "other number": ("RUNTIME_ERROR", "n = 2;" + HONEST, "the judge is running problem 1, not 2"),
    "bad pointer": ("RUNTIME_ERROR", f"{INIT} tk_answer(n, (float*)8);", "does not point to nx*ny floats in host"),
    "kills all": ("RUNTIME_ERROR", "kill(1, SIGKILL); kill(-1, SIGKILL); abort();", "killed by signal 6"),
    "processes": ("RUNTIME_ERROR", FORK + HONEST, "more than 20 processes"),
    "threads": ("RUNTIME_ERROR", THREADS + LINGER, "more than 20 processes"),
    "memory": ("MEMORY_LIMIT", TOUCH.format(400) + HONEST, "more than 128.0 MiB of memory"),
    "brief memory": ("MEMORY_LIMIT", TOUCH.format(130) + "_exit(0);", "more than 128.0 MiB"),
    "split memory": ("MEMORY_LIMIT", "fork(); fork();" + TOUCH.format(50) + LINGER, "more than 128.0 MiB"),
    "unmapped memory": ("MEMORY_LIMIT", 'fallocate(memfd_create("", 0), 0, 0, 200 << 20);' + LINGER, "128.0 MiB"),
    "output": ("OUTPUT_LIMIT", 'for (int i = 0; i < 999999; ++i) puts("spam");' + HONEST, "printed more than"),
    "disk": ("OUTPUT_LIMIT", FILL.format("big", 40) + HONEST, "more than 8.0 MiB of files"),
    "split disk": (
        "OUTPUT_LIMIT",
        f"{{ {FILL.format('/tmp/a', 5)} }} {FILL.format('/dev/shm/a', 5)}",
        "8.0 MiB of files",
    ),
    "empty files": (
        "OUTPUT_LIMIT",
        'for (int i = 0; i < 9000; ++i) { char name[9]; sprintf(name, "%d", i); mkdir(name, 0); }',
        "8.0 MiB of files",
    ),
}


@pytest.mark.parametrize(("verdict", "body", "text"), FAILURES.values(), ids=FAILURES)
def test_a_bad_program_gets_its_verdict(simctl, verdict, body, text):
    result = try_program(simctl, verdict, body)
    assert text in result["message"] + result["output"]
    assert len(result["output"]) < 9000
    assert result["points"] == 0


def test_pages_that_processes_share_count_once_and_address_space_not_at_all(simctl):
    reserve = "if (mmap(0, 1L << 40, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) return 1;"
    children = "for (int i = 0; i < 4; ++i) if (fork() == 0) pause(); usleep(50000);"
    try_program(simctl, "ACCEPTED", reserve + TOUCH.format(60) + children + HONEST)


def test_the_time_limit_ends_even_a_program_that_resists_and_skips_its_repeats(simctl):
    body = f"{INIT} signal(SIGTERM, SIG_IGN); close(1); close(2); fork(); setsid(); sleep(60);"
    result = try_program(simctl, "TIME_LIMIT", body, "brief")
    assert (result["message"], result["run_seconds"]) == ("the program took more than 0.3 s", [])


@pytest.mark.parametrize(
    ("contest", "makefile", "text"),
    [
        ("once", "main:\n\tcc -Dn= main.c\n", "main.c:"),
        ("once", "other:\n\ttouch other\n", "made no program called main"),
        ("once", "main:\n\thead -c 40M /dev/zero >main\n", "had more than 8.0 MiB of files"),
        ("once", "main:\n\ttruncate -s 1T main\n", "the files take more than the limit"),
        ("once", "main:\n\ttouch main; chmod 0 main\n", "Permission denied"),
        ("once", "main:\n\ttouch main; cd /work; mv entry old; ln -s /usr/bin entry\n", "with a link"),
        ("once", "main:\n\ttouch main; mkdir -m 0 shut\n", "shut: Permission denied"),
        ("once", f"main:\n\ttruncate -s 7M main; seq -f {'a/' * 200}%g 1500 | xargs ln -st .\n", "take more than"),
        ("hasty", "main:\n\tsleep 20\n", "the build took more than 0.3 s"),
    ],
)
def test_a_failed_build_is_a_compile_error_with_its_log(simctl, contest, makefile, text):
    entry = grade(simctl, "COMPILE_ERROR", contest, write_entry(makefile=makefile))
    assert text in entry["build_log"] + entry["message"]
    assert [result["verdict"] for result in entry["problems"]] == ["COMPILE_ERROR"]


def test_what_a_program_prints_cannot_pass_for_the_judges_words(simctl):
    body = r'printf("\nACCEPTED\n\33[2J\377"); return 1;'
    output = simctl("grade", "once", write_entry(body=body), status=1).stdout
    assert "\n  | ACCEPTED\n  | \\x1b[2J\ufffd\n" in output
    assert output.endswith("\nRUNTIME_ERROR: 0 points\n")


def test_the_judges_header_and_library_replace_the_entrys_own(simctl):
    folder = write_entry(makefile=MAKEFILE.replace("-L.", "-Llib"))
    (folder / "lib").mkdir()
    for name in ["gpucapi.h", "lib/libgpucapi.a", "lib/libgpucapi.so"]:
        (folder / name).write_text("#error forged")
    shutil.copy("/bin/true", folder / "main")
    grade(simctl, "ACCEPTED", "once", folder)


def test_an_entrys_own_library_gets_nothing_accepted(simctl):
    forged = 'int tk_init() { return 0; } int tk_answer() { return !puts("CHECK OK"); } int tk_finalize() { return 0; }'
    folder = write_entry(body=INIT + ANSWER, makefile="main:\n\tcc -w -o main main.c own.c\n")
    (folder / "own.c").write_text(forged)
    grade(simctl, "NO_ANSWER", "once", folder)


def test_the_clock_is_the_judges_and_runs_from_tk_init_to_tk_answer(simctl):
    body = f"usleep(600000); {INIT} usleep(100000); solve(&p); {ANSWER}"
    folder = write_entry(body=body, makefile=MAKEFILE.replace("main.c -L", "main.c clock.c -L"))
    (folder / "clock.c").write_text("int clock_gettime(int id, long* time) { return time[0] = time[1] = 0; }")
    entry = grade(simctl, "ACCEPTED", "once", folder)
    runs = simctl.json("show", entry["id"])["timings"]["compute_seconds"]
    assert 0.1 < entry["seconds"] < runs - 0.6


# The library leaves the answer's file open as descriptor 5.
HAND_IN = "int request[] = {2, n}; send(3, request, 8, 0);"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "float* f = mmap(0, 4 * p.nx * p.ny, PROT_WRITE, MAP_SHARED, 5, 0); solve(&p);"
            f"{HAND_IN} memcpy(f, p.f, 4 * p.nx * p.ny); recv(3, request, 8, 0);",
            "the program kept the means to change its answer",
        ),
        ("solve(&p); fcntl(5, F_ADD_SEALS, F_SEAL_SEAL); tk_answer(n, p.f);", "kept the means to change its answer"),
        (
            f"{HAND_IN} while (!(fcntl(5, F_GET_SEALS) & F_SEAL_WRITE)); solve(&p);"
            "if (pwrite(5, p.f, 4 * p.nx * p.ny, 0) < 0) recv(3, request, 8, 0);",
            "CHECK FAILED!! (max rel error = 1)",
        ),
    ],
    ids=["mapped", "unsealable", "written late"],
)
def test_an_answer_cannot_change_once_the_clock_has_stopped(simctl, body, message):
    assert message in try_program(simctl, "WRONG_ANSWER", INIT + body)["message"]


def test_nothing_is_kept_from_one_run_to_the_next(simctl):
    body = f"""
      if (syscall(SYS_add_key, "user", "kept", "x", 1, -3) >= 0 || syscall(SYS_shmget, 7, 4096, 01600) >= 0) return 1;
      const char* places[] = {{"kept", "/work/kept", "/tmp/kept", "/dev/shm/kept", "/kept", "/dev/kept", "/usr/kept"}};
      for (int i = 0; i < 7; ++i) {{
        if (access(places[i], F_OK) == 0 || (creat(places[i], 0600) >= 0) != (i < 4)) return 2 + i;
      }}
      {INIT} solve(&p); tk_answer(n, p.f); memset(p.u, 0, 12 * p.nx * p.ny); tk_finalize(n, &p);"""
    folder = write_entry(body=body, makefile=MAKEFILE + "\ttouch /tmp/kept /dev/shm/kept /work/kept\n")
    assert len(grade(simctl, "ACCEPTED", "thrice", folder)["problems"][0]["run_seconds"]) == 3


def test_neither_build_nor_run_sees_the_reference_or_anything_else_of_the_host(simctl, judge):
    script = f"""
      ls {judge.data} {Path.cwd()} /home /root /etc/passwd /proc/1/root/ /proc/1/fd/ 2>/dev/null
      cat /proc/1/environ /proc/1/mem 2>/dev/null
      echo processes /proc/[0-9]*
      env; ls -l /proc/self/fd/; ls /dev; grep -E 'CapEff|NoNewPrivs|Seccomp:' /proc/self/status
      echo outside $(awk '{{ print $2 }}' /proc/self/uid_map) $(stat -c %u /usr/bin/env) $(id -u)
      unshare --user true 2>/dev/null && echo unshared
      prlimit --pid 1 --nofile=0 2>/dev/null && echo starved
      echo to the same pipe >/dev/stderr"""
    for output, most_processes in zip(try_script(simctl, script), [5, 4], strict=True):  # a build has make, too
        assert output.startswith("processes /proc/1 /proc/2"), output
        assert output.splitlines()[0].count("/proc/") <= most_processes
        assert "CapEff:\t0000000000000000\nNoNewPrivs:\t1\nSeccomp:\t2\n" in output
        assert " 65534 1000\nto the same pipe\n" in output  # not even root's sandbox owns the system's files
        assert not [word for word in ["A_SECRET", "memfd", "nvidia"] if word in output]


def test_there_is_no_network(simctl):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        for output in try_script(simctl, f"bash -c ': >/dev/tcp/127.0.0.1/{port}'; grep -v lo: /proc/net/route"):
            assert "Connection refused" in output
            assert output.splitlines()[-1].startswith("Iface")


def test_a_link_that_the_build_makes_leads_nowhere_outside(simctl, judge):
    links = f"\tmv main real; ln -s real main; ln -s {judge.data} data; ln -s {judge.data}/simserve.db db\n"
    body = 'if (access("data/simserve.db", F_OK) == 0 || access("db", F_OK) == 0) return 1;' + HONEST
    grade(simctl, "ACCEPTED", "once", write_entry(body=body, makefile=MAKEFILE + links))


def test_an_archive_that_leads_outside_is_refused_and_touches_nothing(simctl, tmp_path):
    target = tmp_path / "target"
    target.mkdir()
    link = {"name": "out", "type": tarfile.SYMTYPE, "linkname": str(target)}
    for members, text in [
        ([{"name": f"../../..{target}/a"}], "leads out of its folder"),
        ([{"name": f"{target}/a"}], "leads out of its folder"),
        ([link, {"name": "out/a"}], '"out" is a link'),
        ([{"name": "a", "type": tarfile.LNKTYPE, "linkname": "/etc/passwd"}], '"a" is a link'),
        ([{"name": "a", "type": tarfile.CHRTYPE}], '"a" is a special file'),
        ([{"name": "a", "data": bytes(9 << 20)}], "8.0 MiB"),
    ]:
        entry = grade(simctl, "COMPILE_ERROR", "once", write_tar("bad.tar", *members))
        assert text in entry["build_log"] + entry["message"]
    with zipfile.ZipFile("bad.zip", "w") as archive:
        archive.writestr("a/../../b", "")
    entry = grade(simctl, "COMPILE_ERROR", "once", "bad.zip")
    assert "leads out" in entry["build_log"]
    assert "the archive was refused" in entry["message"]
    assert not list(target.iterdir())


def test_a_link_in_a_folder_is_never_followed(simctl):
    Path("private").write_text("my own secret")
    (write_entry() / "notes.h").symlink_to(Path("private").resolve())
    entry = grade(simctl, "COMPILE_ERROR", "once", "entry")
    assert '"notes.h" is a link' in entry["build_log"]
    simctl("entry", "source", entry["id"], "--out", "sent.tar")
    assert b"my own secret" not in Path("sent.tar").read_bytes()


@pytest.mark.parametrize("form", ["folder", "tar", "gztar", "bztar", "xztar", "zip", "wrapped"])
def test_an_entry_is_the_same_however_it_is_packed(simctl, form):
    top = Path("課題 1" if form in ["gztar", "zip", "folder"] else "") / ("src" if form == "zip" else "")
    folder = write_entry("tree" / top, makefile="\ufeff" + MAKEFILE.replace("\n", "\r\n") + "\t./script\r\n")
    (folder / "script").write_text("#!/bin/sh\n")
    for clutter in ["__MACOSX/._Makefile", ".git/HEAD", top / "main.o", top / "._main.c"]:
        Path("tree", clutter).parent.mkdir(exist_ok=True)
        Path("tree", clutter).write_text("junk")
    shutil.copy("/bin/true", folder / "main")
    if "tar" in form or form == "folder":
        (folder / "libgpucapi.a").symlink_to("/toolkit/libgpucapi.a")
        (folder / ".#main.c").symlink_to("editor")
    path = (
        "tree" if form == "folder" else shutil.make_archive("sent/files/work", form.replace("wrapped", "zip"), "tree")
    )
    grade(simctl, "ACCEPTED", "once", "sent" if form == "wrapped" else path)


def test_what_was_built_before_the_last_edit_is_built_again(simctl):
    rules = "main: solver\n\tcp solver main\nsolver: made.c\n\tcc -w -I../include -o $@ $< -I. -L. -lgpucapi\n"
    write_entry("tree/src", makefile=rules + "made.c: a.c\n\tcp a.c made.c; touch $$(printf '\\377')\n")
    Path("tree/include").mkdir()
    shutil.move("tree/src/solver.h", "tree/include")
    shutil.move("tree/src/main.c", "tree/src/a.c")
    Path("tree/src/made.c").write_text("int main() {}")
    shutil.copy("/bin/true", "tree/src/solver")
    ahead = time.time() + 9 * 3600  # as a zip from Japan is
    with zipfile.ZipFile("work.zip", "w") as archive:
        for file in sorted(Path("tree").rglob("*")):
            os.utime(file, (0, ahead - {"made.c": 60, "solver": 0}.get(file.name, 30)))
            archive.write(file)
    assert "future" not in grade(simctl, "ACCEPTED", "once", "work.zip")["build_log"]


def test_what_is_no_entry_is_refused_with_the_cause(simctl):
    whole = Path(shutil.make_archive("work", "gztar", write_entry())).read_bytes()
    Path("cut.tar.gz").write_bytes(whole[: len(whole) // 2])
    assert "not a whole tar or zip" in grade(simctl, "COMPILE_ERROR", "once", "cut.tar.gz")["build_log"]
    Path("entry/Makefile").unlink()
    Path("entry/old.tar.gz").write_bytes(whole)  # which must not stand in for the sources beside it
    entry = grade(simctl, "COMPILE_ERROR", "once", "entry")
    assert "no Makefile among gpucapi.h, libgpucapi.a, main.c" in entry["build_log"]
    assert entry["message"] == "the build exited with status 2"
    write_entry("two/new")
    write_entry("two/old")
    assert 'both "new" and "old" have a Makefile' in grade(simctl, "COMPILE_ERROR", "once", "two")["build_log"]
    assert "give the folder that has the Makefile" in simctl.refusal("grade", "once", "entry/main.c")
    assert "No such file" in simctl.refusal("grade", "once", "nothing")
    subprocess.check_call(["truncate", "-s", "1T", "entry/huge", "huge.zip"])
    assert 'with "huge", the files take more than the limit of 64.0 MiB' in simctl.refusal("grade", "once", "entry")
    assert "more than the limit of 64.0 MiB" in simctl.refusal("grade", "once", "huge.zip")


def test_a_cancel_ends_the_program_and_gives_no_verdict(simctl, judge):
    entry = simctl("grade", "once", write_entry(body=LINGER * 2), "--detach").stdout.strip()
    wait_for_program(judge)
    simctl("cancel", entry)
    assert simctl.json("wait", entry, status=3)["verdict"] == "VERDICT_UNSPECIFIED"
    grade(simctl, "ACCEPTED", "once", write_entry())
