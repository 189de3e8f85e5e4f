"""simctl check."""

from pathlib import Path

import numpy as np
import pytest

EXACT = np.arange(12.0).reshape(3, 4)


def save(folder, **fields):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, values in fields.items():
        np.save(f"{folder}/{name}.npy", values)
    return folder


def test_files_are_graded_against_a_stored_reference_and_not_kept(daemon, simctl):
    simctl("reference", "add", "pair", save("pair", u=EXACT, v=-EXACT))
    simctl("reference", "add", "one", save("one", phi=EXACT), "--tolerance", "0.1")
    assert simctl("check", "pair", "pair").stdout.startswith("CHECK OK (max rel error = 0)")
    wrong = simctl.json("check", "pair", save("wrong", u=EXACT, v=(EXACT == 6) - EXACT, extra=EXACT), status=1)
    assert (wrong["verdict"], wrong["check"]["field"], wrong["check"]["worst_cell"]) == ("MISMATCH", "v", [1, 2])
    assert wrong["check"]["max_rel_error"] == pytest.approx(1 / 11)
    np.save("my answer.npy", np.asfortranarray(EXACT + 1, "f4"))
    simctl("check", "one", "my answer.npy")
    simctl("check", "one", "my answer.npy", "--tolerance", "0.09", status=1)
    assert daemon.arrays() == set()
    assert "the reference has a field" in simctl.refusal("check", "pair", "my answer.npy")
    turned = simctl.refusal("check", "one", save("turned", phi=EXACT.T))
    assert (
        "the answer's phi does not fit the reference: shape is (4, 3), expected (3, 4); it looks transposed" in turned
    )


def test_another_users_private_reference_gives_only_the_verdict(lab):
    teacher, student = lab.user("teacher"), lab.user("ada")
    teacher("reference", "add", "homework", save("exact", phi=EXACT), "--tolerance", "0.01")
    for change, verdict, line in [
        (0.1, "PASSED", "OK"),
        (0.2, "MISMATCH", "FAILED!!"),
        (np.nan, "MISMATCH", "FAILED!!"),
    ]:
        result = student.json("check", "teacher/homework", save("mine", phi=EXACT + change), status=int(line != "OK"))
        shown = {field: value for field, value in result["check"].items() if value}
        assert (result["verdict"], shown) == (verdict, {"message": f"CHECK {line}", "reference": "teacher/homework"})
    assert "worst cell" in teacher("check", "homework", "mine", status=1).stdout
    student("check", "teacher/homework", "mine", "--tolerance", "0.5", status=4)
    assert "(3, 4)" not in student.refusal("check", "teacher/homework", save("small", phi=EXACT[:2]))
    assert "USER/NAME" in student.refusal("check", "homework", "mine")

    lab.simctl("reference", "add", "exam", "exact", "--private")
    assert student("check", "local/exam", "exact").stdout == "CHECK OK\n"
    student.refusal("check", "exam", "exact")


def test_a_class_of_answers_is_graded_at_once(simctl):
    simctl("reference", "add", "homework", save("class/ada", phi=EXACT))
    save("class", bob=2 * EXACT)
    save("class/cyd")
    Path(save("class/dan"), "phi.npy").symlink_to("../ada/phi.npy")
    answers = simctl.json("check", "homework", "--all", "class", status=2)["answers"]
    assert [(each["student"], each.get("verdict")) for each in answers] == [
        ("ada", "PASSED"),
        ("bob", "MISMATCH"),
        ("cyd", None),
        ("dan", None),
    ]
