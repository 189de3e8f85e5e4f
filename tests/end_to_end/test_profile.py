"""Profiles and their traces."""

import json
from pathlib import Path

import pytest
from harness import EXAMPLES, contents, settings, write_problem


def children_of(timers, index):
    depth = timers[index]["depth"]
    for timer in timers[index + 1 :]:
        if timer["depth"] <= depth:
            return
        if timer["depth"] == depth + 1:
            yield timer


def calls_by_track(file):
    tracks = {}
    for event in json.loads(Path(file).read_text())["traceEvents"]:
        if event["ph"] == "X":
            tracks.setdefault(event["tid"], []).append(event)
    return tracks


def assert_nested(calls):
    """Perfetto drops a call that sticks out of the one around it."""
    ends = []
    for call in sorted(calls, key=lambda call: (call["ts"], -call["dur"])):
        ends = [end for end in ends if end > call["ts"]]
        ends.append(call["ts"] + call["dur"])
        assert ends == sorted(ends, reverse=True), call


@pytest.mark.parametrize(
    ("example", "change"),
    [
        ("rotating-disc", "time.steps=40"),
        ("pfhub-1a", "time={step:0.1 steps:20}"),
        ("cavity", "time={step:0.001 steps:5}"),
        ("conduction", "poisson.tolerance=1e-4"),
    ],
)
def test_every_kind_has_a_profile_that_adds_up_and_changes_no_bit(daemon_on_device, device, example, change):
    simctl = daemon_on_device.simctl
    submit = ["submit", EXAMPLES / f"{example}.txtpb", "--no-check", *settings(change)]
    assert "profile" not in simctl.json(*submit, "--out", "plain")
    profile = simctl.json(*submit, "--out", "timed", "--profile")["profile"]
    assert contents("timed", ["result.json", "trace.json"]) == contents("plain")

    timers = profile["timers"]
    assert (profile["peak_bytes_per_second"] > 0) == (device == "GPU")
    assert next(timer for timer in timers if timer["name"] == "compute")["bytes"] > 0
    for index, timer in enumerate(timers):
        for figure in "seconds", "bytes":
            assert sum(child[figure] for child in children_of(timers, index)) <= 1.001 * timer[figure] + 1e-5

    tracks = calls_by_track("timed/trace.json")
    assert len(tracks) == (2 if device == "GPU" else 1)
    for calls in tracks.values():
        assert len(calls) == sum(timer["calls"] for timer in timers)
        assert_nested(calls)


def test_the_table_counts_calls_and_bytes(daemon_on_device, device):
    simctl = daemon_on_device.simctl
    problem = write_problem(cells="[64, 32]", time="step: 0.001 steps: 5", more="output { series_every: 1 }")
    text = simctl("submit", problem, "--profile", "--out", "out").stdout
    assert ("of peak" in text) == (device == "GPU")
    (row,) = (line.split() for line in text.splitlines() if line.startswith("    advection pass"))
    assert row[2] == "5"
    job = json.loads(Path("out/result.json").read_text())
    assert next(t for t in job["profile"]["timers"] if t["name"] == "advection pass")["bytes"] == 5 * 64 * 32 * 16
    assert "advection pass" in simctl("show", job["id"]).stdout
    assert "profile" not in simctl.json("list")["jobs"][0]
