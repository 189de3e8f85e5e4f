"""The examples run as they come."""

import pytest
from harness import EXAMPLES

CHECKED = sorted(path.name.removeprefix("example-") for path in (EXAMPLES / "references").iterdir())
SLOW = {"brusselator", "cavity", "dendrite", "gray-scott", "pfhub-1a", "pfhub-1b", "pfhub-1c"}


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.long] * (name in SLOW)) for name in CHECKED if name != "rotating-disc"],
)
def test_examples_match_their_references(daemon_on_device, name):
    job = daemon_on_device.simctl.json("submit", EXAMPLES / f"{name}.txtpb", "--out", "out")
    assert (job["verdict"], job["warnings"]) == ("PASSED", [])
    assert job["check"]["max_rel_error"] < 1e-5


def test_every_example_is_valid_and_has_its_picture(simctl):
    for example in EXAMPLES.glob("*.txtpb"):
        assert simctl.json("validate", example)["values_checked"]
        if "advection {" not in example.read_text():
            assert f"pictures/{example.stem}.png" in (EXAMPLES.parent / "docs/examples.md").read_text()
            assert (EXAMPLES.parent / f"docs/pictures/{example.stem}.png").is_file()
