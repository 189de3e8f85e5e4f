#include "kernels/core/fail.h"
#include "proto/spec/messages.h"
#include "server/api/handler.h"
#include "server/store/array_store.h"
#include "sim/v1/array_service.grpc.pb.h"

namespace sim {
namespace {

class ArrayService final : public v1::ArrayService::Service {
 public:
  explicit ArrayService(const Parts& parts) : parts_(parts) {}

  grpc::Status UploadArray(grpc::ServerContext* context, grpc::ServerReader<v1::UploadArrayRequest>* reader,
                           v1::Array* response) override {
    return handle(context, parts_.activity, [&] {
      v1::UploadArrayRequest request;
      if (!reader->Read(&request) || !request.has_array()) refuse("an upload starts with the array's type and shape");
      ArrayStore::Writer writer(parts_.arrays, spec::from_message(request.array()));
      for (bool more = true; more; more = reader->Read(&request)) {
        if (request.has_chunk())
          writer.append(request.chunk().offset(), std::as_bytes(std::span(request.chunk().data())));
      }
      *response = spec::to_message(writer.commit());
    });
  }

  grpc::Status DownloadArray(grpc::ServerContext* context, const v1::DownloadArrayRequest* request,
                             grpc::ServerWriter<v1::ArrayChunk>* writer) override {
    return handle(context, parts_.activity, [&] {
      v1::ArrayChunk chunk;
      parts_.arrays.read(request->digest(), request->offset(),
                         [&](std::int64_t offset, std::span<const std::byte> bytes) {
                           chunk.set_offset(offset);
                           chunk.mutable_data()->assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
                           return writer->Write(chunk);
                         });
    });
  }

  grpc::Status FindArray(grpc::ServerContext* context, const v1::FindArrayRequest* request,
                         v1::FindArrayResponse* response) override {
    return handle(context, parts_.activity, [&] { response->set_stored(parts_.arrays.has(request->digest())); });
  }

 private:
  Parts parts_;
};

}  // namespace

std::unique_ptr<grpc::Service> make_array_service(const Parts& parts) { return std::make_unique<ArrayService>(parts); }

}  // namespace sim
