"""A client of the sim.v1 API that is not ours."""

import grpc
import pytest
from google.protobuf import text_format
from harness import problem_text
from sim.v1 import array_pb2, array_service_pb2, job_pb2, job_service_pb2, problem_pb2

Job = job_pb2.Job
jobs = job_service_pb2
arrays = array_service_pb2

# Makes a client that stops reading hold up the server's stream within a few kilobytes.
SMALL_WINDOW = [("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 1024)]


class Api:
    def __init__(self, address, *options, tls=None):
        options = [("grpc.enable_http_proxy", 0), *options]
        self.channel = grpc.secure_channel(address, tls, options) if tls else grpc.insecure_channel(address, options)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.channel.close()

    def is_serving(self):
        return self.channel.unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=120) == b"\x08\x01"

    def call(self, kind, method, request, response_type):
        stub = getattr(self.channel, kind)(
            f"/sim.v1.{method}", lambda message: message.SerializeToString(), response_type.FromString
        )
        return stub(request, timeout=120)

    def submit(self, problem, **options):
        return self.call("unary_unary", "JobService/SubmitJob", jobs.SubmitJobRequest(problem=problem, **options), Job)

    def submit_group(self, problems, **header):
        requests = [jobs.SubmitGroupRequest(header={"size": len(problems)} | header)]
        requests += [jobs.SubmitGroupRequest(members=[{"problem": each}]) for each in problems]
        return self.call("stream_unary", "JobService/SubmitGroup", iter(requests), Job)

    def list(self, **options):
        return self.call("unary_unary", "JobService/ListJobs", jobs.ListJobsRequest(**options), jobs.ListJobsResponse)

    def watch(self, job, cursor=0):
        request = jobs.WatchJobRequest(id=job.id, cursor=cursor)
        return self.call("unary_stream", "JobService/WatchJob", request, jobs.WatchJobResponse)

    def upload(self, array, *chunks):
        requests = [arrays.UploadArrayRequest(array=array)]
        requests += [arrays.UploadArrayRequest(chunk={"offset": offset, "data": data}) for offset, data in chunks]
        return self.call("stream_unary", "ArrayService/UploadArray", iter(requests), array_pb2.Array)

    def chunks(self, array, **options):
        request = arrays.DownloadArrayRequest(digest=array.digest, **options)
        return self.call("unary_stream", "ArrayService/DownloadArray", request, arrays.ArrayChunk)

    def download(self, array, **options):
        return b"".join(chunk.data for chunk in self.chunks(array, **options))


def problem(**parts):
    return text_format.Parse(problem_text(**parts), problem_pb2.Problem())


def failure(call):
    with pytest.raises(grpc.RpcError) as caught:
        call()
    error = caught.value
    return f"{error.code().name} {dict(error.trailing_metadata()).get('sim-reason')}: {error.details()}"
