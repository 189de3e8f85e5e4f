#include <limits>

#include "kernels/core/fail.h"
#include "kernels/field/box.h"
#include "proto/rpc/relay.h"
#include "proto/spec/messages.h"
#include "server/api/handler.h"
#include "server/api/stream_limit.h"
#include "server/config/settings.h"
#include "server/store/array_writer.h"
#include "server/store/collector.h"
#include "sim/v1/array_service.grpc.pb.h"

namespace sim {
namespace {

using ChunkWriter = grpc::ServerWriter<v1::ArrayChunk>;

void receive_chunks(v1::UploadArrayRequest request, grpc::ServerReader<v1::UploadArrayRequest>& reader,
                    ArrayWriter& writer) {
  rpc::Relay storing(
      [&](std::int64_t offset, std::string& bytes) { writer.append(offset, std::as_bytes(std::span(bytes))); });
  for (bool more = true; more; more = reader.Read(&request)) {
    if (request.has_chunk()) storing.pass(request.chunk().offset(), *request.mutable_chunk()->mutable_data());
  }
  storing.finish();
}

// Chunks end on multiples of their size, where the store's checked blocks do.
template <class Source>
void send_chunks(Source& source, std::int64_t first, std::int64_t bytes, ChunkWriter& writer) {
  if (first < 0 || first > bytes) refuse("offset: {} is outside an array of {} bytes", first, bytes);
  v1::ArrayChunk chunk;
  std::string& data = *chunk.mutable_data();
  for (std::int64_t offset = first; offset < bytes; offset += std::ssize(data)) {
    data.resize(std::min(kChunkBytes - offset % kChunkBytes, bytes - offset));
    source.read(offset, std::as_writable_bytes(std::span(data)));
    chunk.set_offset(offset);
    if (!writer.Write(chunk)) return;
  }
}

void send_box(const ArrayStore& arrays, const v1::DownloadArrayRequest& request, ChunkWriter& writer) {
  const v1::ArrayBox& box = request.box();
  v1::Array whole;
  whole.set_digest(request.digest());
  whole.set_type(box.type());
  *whole.mutable_shape() = box.shape();
  const std::unique_ptr<ArraySource> part =
      cut(arrays.open(spec::from_message(whole)),
          {{box.start().begin(), box.start().end()}, {box.count().begin(), box.count().end()}});
  if (request.offset() % value_bytes(part->info().precision) != 0)
    refuse("offset: {} is not at a whole value of the box", request.offset());
  send_chunks(*part, request.offset(), part->info().bytes(), writer);
}

class ArrayService final : public v1::ArrayService::Service {
 public:
  ArrayService(const Parts& parts, bool for_workers)
      : parts_(parts),
        for_workers_(for_workers),
        transfers_("transfers",
                   for_workers ? std::numeric_limits<int>::max() : parts.settings.limits.open_transfers()) {}

  grpc::Status UploadArray(grpc::ServerContext* context, grpc::ServerReader<v1::UploadArrayRequest>* reader,
                           v1::Array* response) override {
    return handle(context, parts_.activity, [&] {
      const StreamLimit::Place place(transfers_);
      v1::UploadArrayRequest request;
      if (!reader->Read(&request) || !request.has_array()) refuse("an upload starts with the array's type and shape");
      StoredArray expected = spec::from_message(request.array());
      bool more = true;
      while (more && !request.has_chunk()) more = reader->Read(&request);
      if (!more) expect_bytes(expected.info, 0);  // before a writer drops what an earlier call brought
      ArrayWriter writer(parts_.arrays, std::move(expected), request.chunk().offset());
      if (more) receive_chunks(std::move(request), *reader, writer);
      *response = spec::to_message(writer.commit(holder_of(*context)));
    });
  }

  grpc::Status DownloadArray(grpc::ServerContext* context, const v1::DownloadArrayRequest* request,
                             ChunkWriter* writer) override {
    return handle(context, parts_.activity, [&] {
      const StreamLimit::Place place(transfers_);
      if (!parts_.arrays.has(request->digest()) && parts_.collector.ledger().is_used(request->digest()))
        parts_.arrays.note_missing(request->digest());
      if (request->has_box()) {
        send_box(parts_.arrays, *request, *writer);
      } else {
        CheckedFile file = parts_.arrays.open_bytes(request->digest());
        send_chunks(file, request->offset(), file.size(), *writer);
      }
    });
  }

  grpc::Status FindArray(grpc::ServerContext* context, const v1::FindArrayRequest* request,
                         v1::FindArrayResponse* response) override {
    return handle(context, parts_.activity, [&] {
      // The caller will count on it being there, so it looks again once it is held.
      if (parts_.arrays.has(request->digest())) {
        parts_.arrays.hold(holder_of(*context), request->digest());
        response->set_stored(parts_.arrays.has(request->digest()));
      }
      if (!response->stored()) response->set_received_bytes(parts_.arrays.received_bytes(request->digest()));
    });
  }

 private:
  [[nodiscard]] std::string holder_of(const grpc::ServerContext& context) const {
    const auto id = context.client_metadata().find(rpc::kWorkerKey);
    if (!for_workers_ || id == context.client_metadata().end()) return kClientsHolder;
    return worker_holder({id->second.data(), id->second.size()});
  }

  Parts parts_;
  bool for_workers_;
  StreamLimit transfers_;
};

}  // namespace

std::unique_ptr<grpc::Service> make_array_service(const Parts& parts) {
  return std::make_unique<ArrayService>(parts, /*for_workers=*/false);
}

std::unique_ptr<grpc::Service> make_worker_array_service(const Parts& parts) {
  return std::make_unique<ArrayService>(parts, /*for_workers=*/true);
}

}  // namespace sim
