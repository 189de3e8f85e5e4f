"""The sim.v1 API, from a client that is not ours."""

import grpc
import numpy as np
import pytest
from google.protobuf import text_format
from harness import ENDLESS, problem_text
from sim.v1 import array_pb2, array_service_pb2, job_pb2, job_service_pb2, problem_pb2

Job = job_pb2.Job
jobs = job_service_pb2
arrays = array_service_pb2


class Api:
    def __init__(self, channel):
        self.channel = channel

    def call(self, kind, method, request, response_type):
        stub = getattr(self.channel, kind)(
            f"/sim.v1.{method}", lambda message: message.SerializeToString(), response_type.FromString
        )
        return stub(request, timeout=120)

    def submit(self, problem, **options):
        return self.call("unary_unary", "JobService/SubmitJob", jobs.SubmitJobRequest(problem=problem, **options), Job)

    def list(self, **options):
        return self.call("unary_unary", "JobService/ListJobs", jobs.ListJobsRequest(**options), jobs.ListJobsResponse)

    def watch(self, job, cursor=0):
        request = jobs.WatchJobRequest(id=job.id, cursor=cursor)
        return self.call("unary_stream", "JobService/WatchJob", request, jobs.WatchJobResponse)

    def upload(self, array, *chunks):
        requests = [arrays.UploadArrayRequest(array=array)]
        requests += [arrays.UploadArrayRequest(chunk={"offset": offset, "data": data}) for offset, data in chunks]
        return self.call("stream_unary", "ArrayService/UploadArray", iter(requests), array_pb2.Array)

    def download(self, array, offset=0):
        request = arrays.DownloadArrayRequest(digest=array.digest, offset=offset)
        chunks = self.call("unary_stream", "ArrayService/DownloadArray", request, arrays.ArrayChunk)
        return b"".join(chunk.data for chunk in chunks)


@pytest.fixture
def api(daemon):
    with grpc.insecure_channel(daemon.address, [("grpc.enable_http_proxy", 0)]) as channel:
        yield Api(channel)


def problem(**parts):
    return text_format.Parse(problem_text(**parts), problem_pb2.Problem())


def failure(call):
    with pytest.raises(grpc.RpcError) as caught:
        call()
    error = caught.value
    return f"{error.code().name} {dict(error.trailing_metadata()).get('sim-reason')}: {error.details()}"


def test_arrays_larger_than_a_message_go_up_and_come_back_shifted(api):
    ink = np.random.default_rng(6).random((1024, 2048), dtype=np.float32)
    data = ink.tobytes()
    chunks = [(offset, data[offset : offset + 999_999]) for offset in range(0, len(data), 999_999)]
    request = problem(cells="[2048, 1024]", grid="spacing: [1, 1] periodic: [true, true]", time="step: 1 steps: 3")
    request.advection.v.constant = 0
    request.advection.ink.array.CopyFrom(api.upload(array_pb2.Array(type="FLOAT32", shape=ink.shape), *chunks))
    *_, last = api.watch(api.submit(request))
    assert last.job.state == Job.SUCCEEDED
    shifted = np.roll(ink, 3, axis=1).tobytes()
    assert api.download(last.job.fields["ink"]) == shifted
    assert api.download(last.job.fields["ink"], offset=5_000_001) == shifted[5_000_001:]


def test_bad_uploads_are_refused(api, daemon):
    four = array_pb2.Array(type="FLOAT32", shape=[4])
    assert "has 16 bytes, not 15" in failure(lambda: api.upload(four, (0, bytes(15))))
    assert "has 16 bytes, not 17" in failure(lambda: api.upload(four, (0, bytes(17))))
    assert "starts at byte 12" in failure(lambda: api.upload(four, (0, bytes(8)), (12, bytes(4))))
    four.digest = "xxh3-128:" + "0" * 32
    assert "CORRUPT_DATA" in failure(lambda: api.upload(four, (0, bytes(16))))
    assert failure(lambda: api.download(four)).startswith("NOT_FOUND NOT_FOUND")
    four.digest = "xxh3-128:../../simserve.db"
    assert "is not a digest" in failure(lambda: api.download(four))
    assert not list(daemon.data.glob("arrays/*/*"))


def test_the_server_opens_no_file_and_takes_no_unknown_field(api):
    message = failure(lambda: api.submit(problem(ink='file: "ink.npy"')))
    assert message.startswith("INVALID_ARGUMENT INVALID_INPUT: advection.ink.file: the server opens no files")
    newer = problem_pb2.Problem.FromString(problem().SerializeToString() + b"\xf8\x07\x01")
    assert "unknown field number 127" in failure(lambda: api.submit(newer))


def test_a_request_id_makes_a_submit_idempotent(api):
    first = api.submit(problem(), request_id="once")
    assert api.submit(problem(), request_id="once").id == first.id
    assert "ALREADY_EXISTS" in failure(lambda: api.submit(problem(more="precision: FLOAT64"), request_id="once"))
    api.submit(problem(), validate_only=True)
    assert [job.id for job in api.list().jobs] == [first.id]


def test_a_repeat_does_not_need_what_the_first_request_did(api, simctl):
    np.save("ink", np.ones((16, 24)))
    simctl("reference", "add", "ones", "ink.npy")
    checked = problem(more='check { reference: "ones" }')
    first = api.submit(checked, request_id="once")
    simctl("reference", "remove", "ones")
    assert api.submit(checked, request_id="once").id == first.id


def test_pages_stay_put_while_jobs_arrive(api):
    ids = [api.submit(problem()).id for _ in range(5)]
    first = api.list(page_size=3)
    api.submit(problem())
    second = api.list(page_size=3, page_token=first.next_page_token)
    assert [job.id for job in [*first.jobs, *second.jobs]] == ids[::-1]
    assert not second.next_page_token
    assert "page_token" in failure(lambda: api.list(page_token="' OR 1"))


def test_a_watch_goes_on_from_its_cursor(api):
    job = api.submit(problem(more="output { snapshot_every: 2 }"))
    snapshots = [event for event in api.watch(job) if event.HasField("snapshot")]
    assert [event.snapshot.step for event in snapshots] == [0, 2, 4, 6, 8, 10]
    rest = api.watch(job, cursor=snapshots[3].cursor)
    assert [event.snapshot.step for event in rest if event.HasField("snapshot")] == [8, 10]


def test_a_quiet_watch_has_heartbeats(api):
    api.submit(problem(**ENDLESS))
    assert any(event.HasField("heartbeat") for event in api.watch(api.submit(problem())))


def test_health_and_reflection_are_on_and_the_worker_api_is_not_public(api):
    serving = b"\x08\x01"
    assert api.channel.unary_unary("/grpc.health.v1.Health/Check")(b"") == serving
    list_services = b"\x3a\x00"
    reflect = api.channel.stream_stream("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo")
    (services,) = reflect(iter([list_services]))
    assert b"sim.v1.JobService" in services
    assert "UNIMPLEMENTED" in failure(lambda: api.channel.unary_unary("/sim.worker.v1.WorkerService/Lease")(b""))
