#include "kernels/core/fail.h"
#include "kernels/field/box.h"
#include "proto/rpc/relay.h"
#include "proto/spec/messages.h"
#include "server/access/users.h"
#include "server/api/handler.h"
#include "server/api/stream_limit.h"
#include "server/queue/job_queue.h"
#include "server/store/array_writer.h"
#include "server/store/quotas.h"
#include "sim/v1/array_service.grpc.pb.h"

namespace sim {
namespace {

using ChunkWriter = std::function<bool(const v1::ArrayChunk&)>;
using ChunkReader = std::function<bool(v1::UploadArrayRequest&)>;

void receive_chunks(v1::UploadArrayRequest request, const ChunkReader& read, ArrayWriter& writer) {
  rpc::Relay storing(
      [&](std::int64_t offset, std::string& bytes) { writer.append(offset, std::as_bytes(std::span(bytes))); });
  for (bool more = true; more; more = read(request)) {
    if (request.has_chunk()) storing.pass(request.chunk().offset(), *request.mutable_chunk()->mutable_data());
  }
  storing.finish();
}

// Chunks end on multiples of their size, where the store's checked blocks do.
template <class Source>
void send_chunks(Source& source, std::int64_t first, std::int64_t bytes, const ChunkWriter& write) {
  if (first < 0 || first > bytes) refuse("offset: {} is outside an array of {} bytes", first, bytes);
  v1::ArrayChunk chunk;
  std::string& data = *chunk.mutable_data();
  for (std::int64_t offset = first; offset < bytes; offset += std::ssize(data)) {
    data.resize(std::min(kChunkBytes - offset % kChunkBytes, bytes - offset));
    source.read(offset, std::as_writable_bytes(std::span(data)));
    chunk.set_offset(offset);
    if (!write(chunk)) return;
  }
}

void send_box(const ArrayStore& arrays, const v1::DownloadArrayRequest& request, const ChunkWriter& write) {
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
  send_chunks(*part, request.offset(), part->info().bytes(), write);
}

class ArrayService final : public v1::ArrayService::Service {
 public:
  ArrayService(const Parts& parts, bool is_local) : parts_(parts), is_local_(is_local) {}

  grpc::Status UploadArray(grpc::ServerContext* context, grpc::ServerReader<v1::UploadArrayRequest>* reader,
                           v1::Array* response) override {
    return transfer(context, [&](const Caller& caller) {
      const ChunkReader read = reading_for(caller, parts_, reader);
      v1::UploadArrayRequest request;
      if (!read(request) || !request.has_array()) refuse("an upload starts with the array's type and shape");
      StoredArray expected = spec::from_message(request.array());
      bool more = true;
      while (more && !request.has_chunk()) more = read(request);
      if (!more) expect_bytes(expected.info, 0);  // before a writer drops what an earlier call brought
      const Quotas::Reservation room(parts_.quotas, caller.name, expected.info.bytes(), "an array", expected.digest);
      ArrayWriter writer(parts_.arrays.of(caller.name), std::move(expected), request.chunk().offset());
      if (more) receive_chunks(std::move(request), read, writer);
      *response = spec::to_message(writer.commit(holder_of(*context)));
    });
  }

  grpc::Status DownloadArray(grpc::ServerContext* context, const v1::DownloadArrayRequest* request,
                             grpc::ServerWriter<v1::ArrayChunk>* writer) override {
    return transfer(context, [&](const Caller& caller) {
      const ChunkWriter write = writing_for(caller, parts_, writer);
      const std::string owner = caller.self_or(request->owner());
      const ArrayStore& arrays = parts_.arrays.of(owner == caller.name ? owner : parts_.users.get(owner).name());
      if (!arrays.has(request->digest()) && parts_.collector.ledger().is_used(arrays.owner(), request->digest()))
        arrays.note_missing(request->digest());
      if (request->has_box()) {
        send_box(arrays, *request, write);
      } else {
        CheckedFile file = arrays.open_bytes(request->digest());
        send_chunks(file, request->offset(), file.size(), write);
      }
    });
  }

  grpc::Status FindArray(grpc::ServerContext* context, const v1::FindArrayRequest* request,
                         v1::FindArrayResponse* response) override {
    return serve(context, [&](const Caller& caller) {
      ArrayStore& arrays = parts_.arrays.of(caller.name);
      // The caller will count on it being there, so it looks again once it is held.
      if (arrays.has(request->digest())) {
        arrays.hold(holder_of(*context), request->digest());
        response->set_stored(arrays.has(request->digest()));
      }
      if (!response->stored()) response->set_received_bytes(arrays.received_bytes(request->digest()));
    });
  }

 private:
  using Body = std::function<void(const Caller&)>;

  grpc::Status serve(grpc::ServerContext* context, const Body& body) const {
    if (!is_workers(*context)) return handle(context, parts_, body);
    const std::string id = worker_id(*context);
    return handle_worker(context, parts_, is_local_, id, [&] { body(parts_.queue.role_of(id)); });
  }

  grpc::Status transfer(grpc::ServerContext* context, const Body& body) const {
    return serve(context, [&](const Caller& caller) {
      std::optional<StreamLimit::Place> place;
      if (!is_workers(*context)) place.emplace(parts_.transfers, caller.name);
      body(caller);
    });
  }

  [[nodiscard]] static std::string worker_id(const grpc::ServerContext& context) {
    const auto id = context.client_metadata().find(rpc::kWorkerKey);
    return id == context.client_metadata().end() ? "" : std::string(id->second.data(), id->second.size());
  }

  [[nodiscard]] bool is_workers(const grpc::ServerContext& context) const {
    return is_local_ || !worker_id(context).empty();
  }

  [[nodiscard]] std::string holder_of(const grpc::ServerContext& context) const {
    return is_workers(context) ? worker_holder(worker_id(context)) : kClientsHolder;
  }

  Parts parts_;
  bool is_local_;
};

}  // namespace

std::unique_ptr<grpc::Service> make_array_service(const Parts& parts) {
  return std::make_unique<ArrayService>(parts, /*is_local=*/false);
}

std::unique_ptr<grpc::Service> make_local_array_service(const Parts& parts) {
  return std::make_unique<ArrayService>(parts, /*is_local=*/true);
}

}  // namespace sim
