"""The toolkit, without a server."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import plain
import pytest
from contests import ANSWER, INIT, write_entry
from harness import EXAMPLES, Simctl
from PIL import Image


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toolkit")
    Simctl()("toolkit", folder)
    return folder


@pytest.fixture
def _toolkit(written):
    shutil.copytree(written, ".", dirs_exist_ok=True)


pytestmark = pytest.mark.usefixtures("_toolkit")


def run(command, status=0):
    done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def run_program(body, number=1, status=0):
    write_entry(".", body)
    return run(f"make -sB && ./main {number}", status)


def test_the_sample_builds_without_nvcc_and_prints_the_lines_of_2010():
    run("make NVCC=")
    lines = subprocess.check_output(["./main", "1"], text=True).splitlines()
    assert re.fullmatch(r"tk_init: toolkit version [\d.]+ is initialized. problem no is 1", lines[0])
    assert lines[1] == "tk_answer: PROBLEM NO: 1"
    seconds = float(re.fullmatch(r"tk_answer: CLOCK: (\d+\.\d{3}) seconds", lines[2])[1])
    speed = float(re.fullmatch(r"tk_answer: Speed is (\d+\.\d{3}) x 10\^6 updates per second", lines[3])[1])
    assert 252 * 252 * 1280 / speed / 1e6 == pytest.approx(seconds, abs=6e-4)
    assert float(re.fullmatch(r"tk_answer: CHECK OK \(max rel error = (.*)\)", lines[4])[1]) < 1e-4

    assert float(re.search(r"CHECK OK .* = (.*)\)", run("./main -bmp -cpu 2"))[1]) < 1e-5
    assert len(list(Path().glob("f*.bmp"))) == 9
    assert Image.open("f2_01000.bmp").size == (512, 192)
    assert "Usage" in run("./main --help", status=2)
    assert "the practice problems are 1 to 3" in run("./main 4", status=1)


def test_the_sample_passes_every_practice_problem_on_a_GPU(_gpu):  # noqa: PT019
    run("make")
    for number in [1, 2, 3]:
        output = run(f"./main {number}")
        assert "CHECK OK" in output
        assert "using the CPU" not in output


def test_the_first_practice_problem_is_the_rotating_disc():
    reference = np.load(EXAMPLES / "references/example-rotating-disc/ink.npy")
    assert plain.max_rel_error(np.fromfile("ans001.dat", "<f4").reshape(256, 256), reference) < 1e-5


LOAD = 'fread(p.f, 4, p.nx * p.ny, fopen("ans001.dat", "r"));'


@pytest.mark.parametrize(
    ("change", "line"),
    [
        ("", "CHECK OK (max rel error = 0)"),
        ("memset(p.f, 0, 4 * p.nx * p.ny);", "CHECK FAILED!! (max rel error = 1)"),
        ("p.f[0] = INFINITY; p.f[9] = NAN; p.f[10] = INFINITY;", "CHECK FAILED!! (Not a Number found)"),
        ("p.f[65535] = -INFINITY;", "CHECK FAILED!! (Infinity found)"),
    ],
)
def test_the_check_lines(change, line):
    output = run_program(INIT + LOAD + change + ANSWER + "return failed;", status=int("FAILED" in line))
    assert output.endswith(f"tk_answer: {line}\n")


@pytest.mark.parametrize(
    ("body", "message", "status"),
    [
        ("tk_answer(n, 0);", "tk_answer: call tk_init first", 1),
        (INIT * 2, "tk_init: it may be called only once", 1),
        (INIT + "tk_answer(n, p.f);" * 2, "tk_answer: it may be called only once", 1),
        (INIT + "tk_answer(2, p.f);", "tk_answer: the problem no is 2, but tk_init was given 1", 1),
        (INIT + "tk_answer(n, p.f); tk_finalize(3, &p);", "tk_finalize: the problem no is 3", 1),
        (INIT + "p.f = p.u;" + ANSWER, "tk_finalize: the pointer u, v or f has been replaced", 1),
        (INIT + "p.v = 0;" + ANSWER, "tk_finalize: the pointer u, v or f has been replaced", 1),
        (INIT + ANSWER + "tk_finalize(n, &p);", "tk_finalize has been called already", 1),
        (INIT + "return tk_finalize(n, &p);", "tk_finalize: tk_answer has not been called", 1),
        (INIT + "tk_answer(n, p.f);", "ended without calling tk_finalize", 0),
        ('chdir("/");' + INIT, "ans001.dat: No such file or directory; run the program in the folder", 1),
    ],
)
def test_a_breach_of_the_order_gets_a_message(body, message, status):
    assert message in run_program(body, status=status)


def test_a_program_may_move_its_struct_and_free_the_first():
    moved = """struct problem* first = mmap(0, sizeof p, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        tk_init(n, first); p = *first;"""
    output = run_program(moved + LOAD + "munmap(first, sizeof p);" + ANSWER + "return failed;")
    assert output.endswith("tk_answer: CHECK OK (max rel error = 0)\n")


def test_the_header_has_the_api_of_2010_for_c89_and_nvcc():
    Path("old.c").write_text("""#include "gpucapi.h"
        int tk_init(int prno, struct problem *pp);
        int tk_answer(int prno, float *ans);
        int tk_finalize(int prno, struct problem *pp);
        void tk_bmp_r8(int nx, int ny, float *f, int mul, float fmax, float fmin, char *filename, char *palette);
        int main(void) { struct problem p = {1, 2, 3, 4, .5, .5, .5, 0, 0, 0}; return tk_init(p.nx, &p); }\n""")
    assert "problem no is 2" in run("cc -std=c89 -pedantic -Wall -Werror old.c -L. -lgpucapi && ./a.out")
    if shutil.which("nvcc"):
        Path("old.cu").write_text(
            '#include "gpucapi.h"\nint main() { problem p; cudaThreadSynchronize(); return tk_init(3, &p); }\n'
        )
        assert "problem no is 3" in run("nvcc old.cu -L. -lgpucapi && ./a.out")


def test_a_picture_has_the_palettes_colours_and_the_first_row_at_the_bottom():
    run_program('float f[] = {-9, -1, 0, 1, 9, NAN}; tk_bmp_r8(3, 2, f, 3, 1, -1, "f.bmp", "my.pal");')

    def draw(palette):
        Path("my.pal").write_bytes(palette)
        message = run("./main 1")
        picture = Image.open("f.bmp")
        assert (picture.mode, picture.size) in [("P", (9, 6)), ("L", (9, 6))]
        pixels = np.array(picture.convert("RGB"))
        assert (pixels == pixels[::3, ::3].repeat(3, 0).repeat(3, 1)).all()
        return message, pixels[::-3, ::3].reshape(6, 3).tolist()

    blue, red = [0, 0, 255], [255, 0, 0]
    clean = draw(b"0 0 255\n255 0 0\n")
    assert clean == ("", [blue, blue, [128, 0, 127], red, red, blue])
    assert draw(b"\xef\xbb\xbf# cold\r\n0, 0, 255\r\n\r\n 255\t0\t0 # hot") == clean
    for bad in [b"0 0 255\n256 0 0\n", b"0 0 255\n1 0\n", b"0 0 255\n0.5 0 0\n"]:
        message, pixels = draw(bad)
        assert "my.pal:2: expected red, green and blue" in message
        assert pixels[2] == [128, 128, 128]


def test_writing_it_again_keeps_a_students_work():
    Path("gpu.cu").write_text("mine")
    Path("ans001.dat").unlink()
    assert Simctl().json("toolkit", ".")["kept"] == ["gpu.cu"]
    assert Path("gpu.cu").read_text() == "mine"
    assert Path("ans001.dat").exists()
