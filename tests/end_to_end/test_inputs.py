"""Files as users have them."""

import itertools
import json
import re
from pathlib import Path

import numpy as np
import pytest
from harness import Simctl, problem_text, write_problem

TYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "g"]


def as_the_job_sees(simctl, file, shape):
    problem = write_problem(cells=list(shape[::-1]), time="step: 1e-6 steps: 0", ink=f'file: "{file}"')
    simctl("submit", problem, "--set", "precision=FLOAT64", "--out", "out", "--force")
    return np.load("out/ink.npy")


@pytest.mark.parametrize("code", TYPES)
def test_every_layout_of_npy(simctl, code):
    random = np.random.default_rng(2)
    kind = np.dtype(code).kind
    if kind in "iu":
        values = random.integers(np.iinfo(code).min, np.iinfo(code).max, (7, 9), dtype=code, endpoint=True)
    else:
        values = (random.normal(size=(7, 9)) * random.integers(0, 2, (7, 9))).astype(code)
    for (byte_order, order), version in zip(itertools.product("<>", "CF"), [1, 2, 3, 1], strict=True):
        with Path("ink.npy").open("wb") as file:
            laid_out = values.astype(values.dtype.newbyteorder(byte_order), order=order)
            np.lib.format.write_array(file, laid_out, version=(version, 0))
        assert np.array_equal(as_the_job_sees(simctl, "ink.npy", values.shape), values.astype(float))


def test_a_large_array_in_fortran_order(simctl):
    values = np.random.default_rng(3).random((1201, 1303))
    np.save("ink", np.asfortranarray(values))
    assert np.array_equal(as_the_job_sees(simctl, "ink.npy", values.shape), values)


def test_npy_files_from_other_writers(outside_data):
    files = sorted((outside_data / "npy").glob("*.npy"))
    assert files
    for file in files:
        np.save("clean", np.ascontiguousarray(np.load(file), dtype="<f8"))
        Simctl()("compare", file, "clean.npy", "--tolerance", "0")


@pytest.mark.parametrize("ending", [".txtpb", ".pbtxt", ".textproto", ".json"])
def test_windows_files_in_a_folder_with_spaces_and_accents(simctl, ending):
    folder = Path("mes données")
    folder.mkdir()
    np.save(folder / "encre é.npy", np.random.default_rng(4).random((16, 24)))
    clean = write_problem(folder / "clean.txtpb", ink='file: "encre é.npy"', more="# a comment")
    simctl("submit", clean, "--out", "clean")
    saved = folder / f"l'écoulement{ending}"
    simctl("convert", clean, saved)
    saved.write_bytes(b"\xef\xbb\xbf" + saved.read_bytes().replace(b"\n", b"\r\n"))
    simctl("submit", saved, "--out", "résultats 1")
    assert Path("résultats 1/ink.npy").read_bytes() == Path("clean/ink.npy").read_bytes()


@pytest.mark.parametrize("newline", ["\r", "\r\n"])
def test_a_comment_ends_with_its_line(newline):
    Path("saved.txtpb").write_text(problem_text(more="# finer\nprecision: FLOAT64"), newline=newline)
    assert "float64" in Simctl()("validate", "saved.txtpb").stdout


def test_convert_keeps_files_reachable_from_another_folder():
    np.save("ink", np.ones((16, 24)))
    Path("elsewhere").mkdir()
    Simctl()("convert", write_problem(ink='file: "ink.npy"'), "elsewhere/problem.pb")
    assert Simctl().json("validate", "elsewhere/problem.pb")["values_checked"]


def save_truncated():
    np.save("ink", np.ones((16, 24)))
    Path("ink.npy").write_bytes(Path("ink.npy").read_bytes()[:-9])


BAD_ARRAYS = {
    "transposed": (lambda: np.save("ink", np.ones((24, 16))), r"\(24, 16\), expected \(16, 24\); it looks transposed"),
    "wrong shape": (lambda: np.save("ink", np.ones((16, 25))), r"\(16, 25\), expected \(16, 24\)$"),
    "truncated": (save_truncated, "truncated"),
    "NaN": (lambda: np.save("ink", np.where(np.eye(16, 24, 3), np.nan, 1)), r"NaN at index \(0, 3\)"),
    "beyond float32": (lambda: np.save("ink", np.full((16, 24), 1e39)), "float32"),
    "complex": (lambda: np.save("ink", np.ones((16, 24), complex)), "complex"),
    "text": (lambda: np.savetxt("ink.npy", np.ones((16, 24))), "not a .npy file"),
    "missing": (lambda: None, "No such file"),
}


@pytest.mark.parametrize("kind", BAD_ARRAYS)
def test_a_bad_array_is_named_with_its_field_and_cause(simctl, kind):
    save, cause = BAD_ARRAYS[kind]
    save()
    for command in ["submit", "validate"]:
        message = simctl.refusal(command, write_problem(ink='file: "ink.npy"'))
        assert re.search(rf"problem\.txtpb: advection\.ink.*ink\.npy.*{cause}", message)


BAD_PROBLEMS = {
    "syntax": (problem_text(time="step: 0.01 steps 10"), "line 2, column 25"),
    "unknown field": (problem_text(time="step: 0.01 stepz: 10"), "line 2, column 19: .*stepz"),
    "unknown choice": (problem_text(more="device: gpu\n\nseed: 1"), "line 8, column 9: .*capitals"),
    "octal": (problem_text(time="step: 0.01 steps: 0100"), "line 2, column 26: .*octal"),
    "curly quotes": (problem_text(more="name: “wave”"), "line 8, column 7: .*plain quotes"),
    "backslashes": (problem_text(ink=r'file: "my\ink.npy"'), "line 4, .*path with /"),
    "endless time": (problem_text(time="step: 1e308 steps: 4"), "time.steps: .*float64"),
    "cut short": (problem_text()[:-8], "line 6"),
    "formula syntax": (problem_text(u='formula: "1 + * x"'), "advection.u.formula: column 5"),
    "unknown name": (problem_text(v='formula: "speed * x"'), 'advection.v.formula: .*unknown name "speed"'),
    "unknown function": (problem_text(v='formula: "sine(x)"'), 'advection.v.formula: .*unknown function "sine"'),
    "Courant": (problem_text(v="constant: -12.5"), "time.step: .*advection.v.* largest valid step is 0.005$"),
    "NaN step": (problem_text(time="step: nan steps: 1"), "time.step: nan is not a finite number"),
    "too small": (problem_text(cells="[4, 9]"), "grid.cells: .*at least 5 x 5"),
    "no velocity": (problem_text(v=""), "advection.v: give a constant"),
    "empty": ("", "the problem is empty"),
}


@pytest.mark.parametrize("kind", BAD_PROBLEMS)
def test_a_bad_problem_is_named_with_its_cause(simctl, kind):
    text, cause = BAD_PROBLEMS[kind]
    Path("bad.txtpb").write_text(text)
    for command in ["submit", "validate"]:
        assert re.search(rf"bad\.txtpb: .*{cause}", simctl.refusal(command, "bad.txtpb"))


def test_set_reads_padded_numbers_as_decimal():
    padded = ["time.steps=0100", "grid.cells=[010, 0009]", "time.step=00.0010", "name=007"]
    Simctl()("convert", write_problem(), "out.json", *(f"--set={each}" for each in padded))
    problem = json.loads(Path("out.json").read_text())
    assert (problem["time"], problem["grid"]["cells"], problem["name"]) == (
        {"steps": 100, "step": 0.001},
        [10, 9],
        "007",
    )


def test_set_refuses_a_parameter_that_nothing_uses():
    problem = write_problem(u='formula: "speed"', more='parameters { key: "speed" value: 1 }')
    assert "parameters.sped: " in Simctl().refusal("validate", problem, "--set", "parameters.sped=2")
    Simctl()("validate", problem, "--set", "parameters.lift=2", "--set", "advection.v.formula=lift")


def test_bad_binary_and_json_problems():
    simctl = Simctl()
    simctl("convert", write_problem(), "whole.pb")
    whole = Path("whole.pb").read_bytes()
    for name, content, cause in [
        ("cut.pb", whole[:-3], "truncated"),
        ("newer.pb", whole + b"\xf8\x07\x01", "unknown field number 127"),
        ("comma.json", b'{\n "seed": 1,\n}', "line 3, column 1"),
        ("typo.json", b'{"time": {"stepz": 1}}', "stepz"),
        ("wide.txtpb", problem_text().encode("utf-16"), "save it as UTF-8"),
    ]:
        Path(name).write_bytes(content)
        assert re.search(f"{name}: .*{cause}", simctl.refusal("validate", name))
