"""The limits that the server states are those that it keeps."""

import grpc
import pytest
from api_client import SMALL_WINDOW, Api, failure, problem
from harness import ENDLESS, EXAMPLES, settings, wait_until, write_problem
from sim.v1 import array_pb2


def test_the_fixed_limits(daemon, simctl):
    limits = simctl.json("limits")

    def formula(text):
        return problem(ink=f'formula: "{text}"')

    longest, deepest = limits["formula_bytes"], limits["formula_nesting"] - 1
    oversized = problem()
    oversized.parameters.update({f"p{index:099}": 1 for index in range(limits["problem_bytes"] // 100)})
    with Api(daemon.address) as api:
        api.submit(formula("x".ljust(longest)), validate_only=True)
        api.submit(formula("(" * deepest + "x" + ")" * deepest), validate_only=True)
        for name, past in [
            ("formula_bytes", formula("x".ljust(longest + 1))),
            ("formula_nesting", formula("(" * 10_000 + "x" + ")" * 10_000)),
            ("problem_bytes", oversized),
            ("steps", problem(time=f"step: 0.01 steps: {limits['steps'] + 1}")),
        ]:
            assert f"limit of {limits[name]}" in failure(lambda past=past: api.submit(past))


def test_cells_and_snapshot_bytes(start_daemon):
    simctl = start_daemon(config=f"limits {{ cells: 384 snapshot_gibibytes: {3 * 384 * 8 / 2**30} }}").simctl
    assert (simctl.json("limits")["cells"], simctl.json("limits")["snapshot_bytes"]) == ("384", "9216")
    assert "limit of 384" in simctl.refusal("submit", write_problem(cells="[24, 17]"))
    wide = write_problem(more="precision: FLOAT64 output { snapshot_every: 2 }")
    assert "6 snapshots of 3" in simctl.refusal("submit", wide)
    simctl("submit", wide, *settings("output.precision=FLOAT32"))

    uncountable = settings("grid.cells=[24,16]", "time.end=100", "output={snapshot_every:1}")
    job = simctl.json("submit", EXAMPLES / "pfhub-1a-coarsening.txtpb", *uncountable)
    assert job["snapshot_count"] == 3
    assert any("snapshot_every has reached its limit" in warning for warning in job["warnings"])


def test_queued_jobs(start_daemon):
    simctl = start_daemon(config="limits { queued_jobs: 1 }").simctl
    simctl.wait_for_steps(simctl.detach(write_problem(**ENDLESS)))
    queued = simctl.detach(write_problem())
    assert simctl.json("submit", write_problem(), status=2)["error"]["reason"] == "SERVER_FULL"
    simctl("cancel", queued)
    simctl.detach(write_problem())


def test_a_jobs_wall_time(start_daemon):
    simctl = start_daemon(config="limits { job_seconds: 0.2 }").simctl
    assert simctl.json("limits")["job_seconds"] == 0.2
    assert "limit of 0.2" in simctl.refusal("submit", write_problem(), "--time-limit", "1m")
    for options, limit in [([], "200 ms"), (["--time-limit", "0.1s"], "100 ms")]:
        job = simctl.json("submit", write_problem(**ENDLESS), *options, status=3)
        assert (job["error"]["reason"], limit in job["error"]["message"]) == ("TIME_LIMIT", True)
        assert job["checkpoint_step"] > 0


def opens(stream):
    try:
        return next(stream) is not None
    except grpc.RpcError:
        return False


@pytest.mark.parametrize("kind", ["watches", "transfers"])
def test_open_streams(start_daemon, kind):
    daemon = start_daemon(config=f"limits {{ open_{kind}: 2 }}")
    with Api(daemon.address, *SMALL_WINDOW) as api:
        job = api.submit(problem(**ENDLESS, more="output { snapshot_log { per_decade: 20 } }"))
        megabytes = ((offset, bytes(1 << 20)) for offset in range(0, 16 << 20, 1 << 20))
        array = api.upload(array_pb2.Array(type="FLOAT32", shape=[4 << 20]), *megabytes)

        def stream():
            return api.watch(job) if kind == "watches" else api.chunks(array)

        held = [stream(), stream()]
        assert all(map(opens, held))
        refusal = failure(lambda: next(stream()))
        assert f"SERVER_FULL: you have reached your part of the server's limit of 2 open {kind}" in refusal
        taken = daemon.simctl.json("show", job.id)["snapshot_count"]
        wait_until(lambda: daemon.simctl.json("show", job.id)["snapshot_count"] > taken)  # workers are not limited
        held[0].cancel()
        wait_until(lambda: opens(stream()))


def test_one_user_cannot_take_every_stream(start_lab):
    lab = start_lab(config="limits { open_watches: 4 }")
    with lab.api("ada") as ada, lab.api("bob") as bob:
        job = ada.submit(problem(**ENDLESS))
        held = [ada.watch(job), ada.watch(job)]
        assert all(map(opens, held))
        assert "SERVER_FULL" in failure(lambda: next(ada.watch(job)))
        assert opens(bob.watch(bob.submit(problem())))
