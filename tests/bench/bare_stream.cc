#include "tests/bench/bare_stream.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "kernels/core/stopwatch.h"
#include "kernels/field/array.h"
#include "proto/rpc/calls.h"
#include "sim/v1/array_service.grpc.pb.h"

namespace sim::testing {
namespace {

class BareService final : public v1::ArrayService::Service {
  grpc::Status UploadArray(grpc::ServerContext* /*context*/, grpc::ServerReader<v1::UploadArrayRequest>* reader,
                           v1::Array* /*response*/) override {
    for (v1::UploadArrayRequest request; reader->Read(&request);) continue;
    return grpc::Status::OK;
  }

  // The offset stands for the size.
  grpc::Status DownloadArray(grpc::ServerContext* /*context*/, const v1::DownloadArrayRequest* request,
                             grpc::ServerWriter<v1::ArrayChunk>* writer) override {
    v1::ArrayChunk chunk;
    chunk.mutable_data()->resize(kChunkBytes);
    for (std::int64_t sent = 0; sent < request->offset(); sent += kChunkBytes) writer->Write(chunk);
    return grpc::Status::OK;
  }
};

void upload(v1::ArrayService::Stub& stub, std::int64_t bytes) {
  grpc::ClientContext context;
  v1::Array response;
  v1::UploadArrayRequest request;
  request.mutable_chunk()->mutable_data()->resize(kChunkBytes);
  const auto writer = stub.UploadArray(&context, &response);
  for (std::int64_t sent = 0; sent < bytes; sent += kChunkBytes) writer->Write(request);
  writer->WritesDone();
  rpc::check_status(writer->Finish(), context);
}

void download(v1::ArrayService::Stub& stub, std::int64_t bytes) {
  grpc::ClientContext context;
  v1::DownloadArrayRequest request;
  request.set_offset(bytes);
  const auto reader = stub.DownloadArray(&context, request);
  for (v1::ArrayChunk chunk; reader->Read(&chunk);) continue;
  rpc::check_status(reader->Finish(), context);
}

}  // namespace

void serve_bare_stream(const std::string& address) {
  BareService service;
  grpc::ServerBuilder builder;
  rpc::configure(builder);
  builder.AddListeningPort(address, grpc::InsecureServerCredentials())
      .RegisterService(&service)
      .BuildAndStart()
      ->Wait();
}

Rates time_bare_stream(const fs::path& folder, std::int64_t bytes) {
  const std::string address = "unix:" + (folder / "bare.sock").string();
  Rates best;
  for (const bool tuned : {false, true}) {
    BareService service;
    grpc::ServerBuilder builder;
    if (tuned) rpc::configure(builder);
    const auto server =
        builder.AddListeningPort(address, grpc::InsecureServerCredentials()).RegisterService(&service).BuildAndStart();
    v1::ArrayService::Stub stub(
        grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), rpc::channel_arguments()));
    Stopwatch stopwatch;
    upload(stub, bytes);
    best.up = std::max(best.up, static_cast<double>(bytes) / stopwatch.lap());
    download(stub, bytes);
    best.down = std::max(best.down, static_cast<double>(bytes) / stopwatch.lap());
  }
  return best;
}

}  // namespace sim::testing
