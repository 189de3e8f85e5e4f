"""Small contests, and entries in C, which build in a moment."""

import contextlib
import io
import shutil
import tarfile
from pathlib import Path

import psutil
from harness import wait_until, write_problem

SOLVER = Path(__file__).with_name("entries") / "solver.h"
MAKEFILE = "main: main.c\n\tcc -O1 -w -D_GNU_SOURCE -o main main.c -L. -lgpucapi\n"
HEADERS = ["errno", "fcntl", "math", "signal", "sys/mman", "sys/socket", "sys/stat", "sys/syscall", "sys/wait", "time"]

INIT = "tk_init(n, &p);"
ANSWER = "int failed = tk_answer(n, p.f); tk_finalize(n, &p);"
HONEST = f"{INIT} solve(&p); {ANSWER} return failed;"

# Not square, with dx other than dy, and with both signs of each velocity.
SMALL = {
    "cells": "[128, 64]",
    "grid": "length: [1, 0.75]",
    "time": "step: 0.004 steps: 12",
    "ink": 'formula: "1 + exp(-((x-0.5)^2 + (y-0.5)^2) / 0.004)"',
    "u": 'formula: "-3*(y-0.375)"',
    "v": 'formula: "3*(x-0.5)"',
}
SECRET = SMALL | {"cells": "[64, 192]", "time": "step: 0.002 steps: 17", "more": 'name: "secret"'}


def write_contest(name="course", rules="", hidden=False, repeats=1, folder=Path(), **problem):
    """Problem 1 is open, and problem 7, if it is `hidden`, worth 10 points."""
    write_problem(folder / "open.txtpb", **SMALL | problem)
    write_problem(folder / "hidden.txtpb", **SECRET)
    second = 'problem { number: 7 file: "hidden.txtpb" hidden: true points: 10 }' if hidden else ""
    path = folder / f"{name}.txtpb"
    path.write_text(
        f'name: "{name}" repeats: {repeats}\nproblem {{ number: 1 file: "open.txtpb" points: 2 }}\n{second}\n{rules}\n'
    )
    return path


def program(body):
    includes = "".join(f"#include <{name}.h>\n" for name in HEADERS)
    return (
        f'{includes}#include "solver.h"\n'
        f"int main(int argc, char** argv) {{\n  int n = atoi(argv[argc - 1]);\n  struct problem p;\n  {body}\n}}\n"
    )


def write_entry(folder="entry", body=HONEST, makefile=MAKEFILE):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "Makefile").write_text(makefile)
    (folder / "main.c").write_text(program(body))
    shutil.copy(SOLVER, folder)
    return folder


def slower_by(seconds, problem=7):
    return f"{INIT} solve(&p); if (n == {problem}) usleep({round(seconds * 1e6)}); {ANSWER} return failed;"


def write_tar(path, *members):
    """An honest entry after the members, which are each a dict of TarInfo's fields, with any `data`."""
    with tarfile.open(path, "w") as tar:
        for member in members:
            info = tarfile.TarInfo()
            data = member.get("data", b"")
            for field in member.keys() - {"data"}:
                setattr(info, field, member[field])
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
        tar.add(write_entry("honest"), ".")
    return path


def grade(simctl, verdict, *arguments):
    entry = simctl.json("grade", *arguments, status=0 if verdict == "ACCEPTED" else 1)
    assert entry["verdict"] == verdict, entry
    return entry


def wait_for_program(daemon):
    """Returns the process of an entry's run."""

    def find():
        with contextlib.suppress(psutil.NoSuchProcess):
            return [each for each in psutil.Process(daemon.process.pid).children(True) if each.name() == "main"]

    return wait_until(find)[0]
