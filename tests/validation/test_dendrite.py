"""PFHub's benchmark 3a, through the whole product."""

import numpy as np
import pytest
from harness import EXAMPLES, read_series, settings


def grow(simctl, *changes):
    job = simctl.json("submit", EXAMPLES / "pfhub-3a.txtpb", "--out", "out", "--force", *settings(*changes))
    assert job["warnings"] == []
    series = read_series("out/series.csv")
    drift = np.ptp(series["enthalpy"]) / series["enthalpy"][0]
    print(*changes, job["timings"], job["metrics"], f"enthalpy drifts by {drift:.1e}")
    assert drift < 1e-12
    return series


def speed_of(series, span):
    end = series["time"][-1]
    return np.diff(np.interp([end - span, end], series["time"], series["tip_position"]))[0] / span


@pytest.mark.long
def test_3a_at_any_angle(daemon_on_device, device):
    if device == "CPU":
        pytest.skip("it takes hours without a GPU")
    series = grow(daemon_on_device.simctl)
    turned = grow(daemon_on_device.simctl, "solidification.nucleus.0.orientation_degrees=45")
    print("tip speeds:", speed_of(series, 100), speed_of(turned, 100))
    assert 260 <= series["tip_position"][-1] <= 290
    assert 0.0165 <= series["solid_fraction"][-1] <= 0.0192
    assert speed_of(series, 100) == pytest.approx(0.148, rel=0.07)
    assert speed_of(turned, 100) == pytest.approx(speed_of(series, 100), rel=0.05)


@pytest.mark.long
def test_the_start_of_3a_follows_ampe(daemon_on_device, outside_data):
    """In a quarter of the box, which the heat has not left by then, and from AMPE's larger seed."""
    box = "grid={cells:[600,600] length:[240,240]}"
    series = grow(daemon_on_device.simctl, box, "time.end=100", "solidification.nucleus.0.radius=10.3")
    theirs = read_series(outside_data / "pfhub/3a_ampe_solid_fraction.csv")
    expected = np.interp(100, theirs["time"], theirs["solid_fraction"])
    print("off AMPE by", series["solid_fraction"][-1] / 16 / expected - 1)
    assert series["solid_fraction"][-1] / 16 == pytest.approx(expected, rel=0.07)
