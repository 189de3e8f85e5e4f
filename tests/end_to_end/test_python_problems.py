"""Problems in the Python package, which need no server."""

import re
from pathlib import Path

import numpy as np
import pytest
from harness import EXAMPLES, Simctl, problem_text
from simserve import InvalidInput, Problem


def load_text(text):
    Path("p.txtpb").write_bytes(text.encode())
    return Problem.load("p.txtpb")


def test_keywords_give_what_a_file_gives():
    built = Problem(
        name="p",
        grid={"cells": np.array([24, 16]), "length": (1, 1), "periodic": [True, np.True_]},
        time={"step": 0.01, "steps": 1e1},
        advection={"ink": Path("a.h5"), "ink.dataset": "c", "ink.map": {3: 1}, "u": np.float32(1), "v": "-y"},
        precision=np.float64,
        device="cpu",
        output={"fields": "ink"},
    )
    text = problem_text(
        ink='file: "a.h5" dataset: "c" map { key: 3 value: 1 }',
        v='formula: "-y"',
        more='precision: FLOAT64 device: CPU output { fields: "ink" }',
    )
    assert str(built) == str(load_text(text))


def test_every_example_loads_in_each_format_and_can_be_built_again_from_its_values():
    for example in EXAMPLES.glob("*.txtpb"):
        problem = Problem.load(example)
        sections = set(re.findall(r"^(\w+)", str(problem), re.MULTILINE))
        assert str(Problem(**{name: problem[name] for name in sections})) == str(problem)
    for ending in "pb", "json":
        Simctl()("convert", EXAMPLES / "plume.txtpb", f"plume.{ending}")
        assert str(Problem.load(f"plume.{ending}")) == str(Problem.load(EXAMPLES / "plume.txtpb"))


def test_paths_change_a_copy_or_the_problem_itself():
    plate = Problem.load(EXAMPLES / "conduction.txtpb")
    array = np.ones((2, 2))
    changed = plate.replace({"poisson.boundary.x_high.value": array, "parameters.contrast": 5}, check=None)
    assert changed["poisson.boundary.x_high.value.array"] is array
    assert (changed["parameters.contrast"], changed["check"]) == (5, {})
    assert (plate["parameters"], plate["poisson.boundary.x_high.value"]) == ({"contrast": 1000}, {"constant": 0})
    plate["grid.cells"] = 3, 4
    with pytest.raises(InvalidInput):
        plate["grid.cells"] = 5, "six"
    assert plate["grid.cells"] == [3, 4]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"gird": {}}, "Problem has no field 'gird'; its fields are name, grid"),
        ({"grid": {"cells": [1.5]}}, "grid: cells: expected a whole number"),
        ({"grid": {"cells": [2**31]}}, "expected a whole number"),
        ({"grid": [64, 64]}, "grid: expected a dict with some of cells, length"),
        ({"grid": {"periodic": "no"}}, "expected True or False"),
        ({"time": {"steps": 1, "end": 2}}, "give only one of steps and end"),
        ({"device": "tpu"}, "expected one of AUTO, CPU, GPU"),
        ({"parameters": {"a": "b"}}, "parameters: a: expected a number"),
        ({"advection": {"ink": np.ones(2) * 1j}}, "the array holds complex128"),
        ({"advection": {"ink": np.ma.masked_less([1, 2], 2)}}, "masked values"),
        ({"advection": {"ink": lambda x: x}}, "advection: ink: "),
    ],
)
def test_a_wrong_keyword_is_named(keywords, message):
    with pytest.raises(InvalidInput, match=message):
        Problem(**keywords)


def test_files_as_editors_save_them():
    clean = str(load_text(problem_text()))
    for ending in "\r\n", "\r":
        assert str(load_text("\ufeff# 007\n".replace("\n", ending) + problem_text().replace("\n", ending))) == clean
    for text, cause in [
        (problem_text(cells="[010, 16]"), "line 1: 010 would be read as octal"),
        (problem_text(more="time { step: 1 }"), "multiple"),
        (problem_text(more='parameters [{ key: "a" value: 1 }, { key: "a" value: 2 }]'), "'a' is given twice"),
        (problem_text(more="colour: 1"), "colour"),
    ]:
        with pytest.raises(InvalidInput, match=f"p.txtpb: .*{cause}"):
            load_text(text)
    Path("p.pb").write_bytes(b"\xf8\x07\x01")
    with pytest.raises(InvalidInput, match="does not know"):
        Problem.load("p.pb")
    with pytest.raises(InvalidInput, match=r"missing\.json: No such file"):
        Problem.load("missing.json")
