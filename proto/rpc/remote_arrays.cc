#include "proto/rpc/remote_arrays.h"

#include <cstring>

#include "kernels/core/digest.h"
#include "kernels/core/fail.h"
#include "kernels/field/digests.h"
#include "proto/rpc/calls.h"
#include "proto/rpc/relay.h"
#include "proto/spec/messages.h"
#include "sim/v1/array_service.grpc.pb.h"

namespace sim::rpc {
namespace {

using Stub = v1::ArrayService::Stub;

constexpr std::int64_t kBytesWorthAConnection = 64 << 20;

grpc::ClientContext* naming(const std::string& worker_id, grpc::ClientContext& context) {
  if (!worker_id.empty()) context.AddMetadata(kWorkerKey, worker_id);
  return &context;
}

// One UploadArray call.
class Upload {
 public:
  Upload(const Channel& channel, const StoredArray& array, const std::string& worker_id) : stub_(channel) {
    writer_ = stub_.UploadArray(naming(worker_id, context_), &stored_);
    *request_.mutable_array() = spec::to_message(array);
  }

  // Shows `visit` each chunk from byte `first` on as it sets out. Returns the digest.
  std::string send(ArraySource& source, std::int64_t first,
                   const std::function<void(std::int64_t, std::span<const std::byte>)>& visit) {
    Relay sending([this](std::int64_t offset, std::string& bytes) { write(offset, bytes); });
    std::string chunk;
    for (std::int64_t offset = first; offset == first || offset < source.info().bytes(); offset += kChunkBytes) {
      chunk.resize(std::min(kChunkBytes, source.info().bytes() - offset));
      if (!chunk.empty()) source.read(offset, std::as_writable_bytes(std::span(chunk)));
      visit(offset, std::as_bytes(std::span(chunk)));
      sending.pass(offset, chunk);
    }
    sending.finish();
    writer_->WritesDone();
    check_status(writer_->Finish(), context_);
    return stored_.digest();
  }

 private:
  void write(std::int64_t offset, std::string& bytes) {
    request_.mutable_chunk()->set_offset(offset);
    request_.mutable_chunk()->mutable_data()->swap(bytes);
    if (!writer_->Write(request_)) {
      check_status(writer_->Finish(), context_);
      fail(Reason::kInternal, "the server ended an upload early");
    }
    request_.clear_array();
  }

  Stub stub_;
  grpc::ClientContext context_;
  v1::Array stored_;
  std::unique_ptr<grpc::ClientWriter<v1::UploadArrayRequest>> writer_;
  v1::UploadArrayRequest request_;
};

// One DownloadArray call. Dropping it cancels the call.
class Download {
 public:
  Download(const Channel& channel, const v1::DownloadArrayRequest& request, const std::string& worker_id)
      : stub_(channel),
        reader_(stub_.DownloadArray(naming(worker_id, context_), request)),
        position_(request.offset()) {}

  [[nodiscard]] std::int64_t position() const { return position_; }

  // Returns how many bytes it has put at the start of `out`.
  std::size_t read_some(std::span<std::byte> out) {
    if (unread_.empty()) receive();
    const std::size_t count = std::min(out.size(), unread_.size());
    std::memcpy(out.data(), unread_.data(), count);
    unread_.remove_prefix(count);
    position_ += static_cast<std::int64_t>(count);
    return count;
  }

 private:
  void receive() {
    if (!reader_->Read(&chunk_)) {
      check_status(reader_->Finish(), context_);
      fail(Reason::kCorruptData, "the server's array is shorter than its shape");
    }
    unread_ = chunk_.data();
  }

  Stub stub_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReader<v1::ArrayChunk>> reader_;
  std::int64_t position_;
  v1::ArrayChunk chunk_;
  std::string_view unread_;
};

class RemoteArray : public ArraySource {
 public:
  RemoteArray(Connection& connection, std::string worker_id, v1::DownloadArrayRequest request, ArrayInfo info)
      : ArraySource(std::move(info)),
        connection_(connection),
        worker_id_(std::move(worker_id)),
        request_(std::move(request)) {}

  void read(std::int64_t offset, std::span<std::byte> out) override {
    connection_.persist([&](const Channel& channel) {
      std::unique_ptr<Download> call = std::move(call_);  // so that one which throws is dropped
      request_.set_offset(offset);
      if (!call || call->position() != offset) call = std::make_unique<Download>(channel, request_, worker_id_);
      for (std::span<std::byte> rest = out; !rest.empty();) rest = rest.subspan(call->read_some(rest));
      if (call->position() < info().bytes()) call_ = std::move(call);
    });
  }

 private:
  Connection& connection_;
  std::string worker_id_;
  v1::DownloadArrayRequest request_;
  std::unique_ptr<Download> call_;
};

v1::DownloadArrayRequest request_for(const StoredArray& array, const std::string& owner) {
  v1::DownloadArrayRequest request;
  request.set_digest(array.digest);
  request.set_owner(owner);
  return request;
}

}  // namespace

RemoteArrays RemoteArrays::of(std::string owner) const {
  RemoteArrays theirs = *this;
  theirs.owner_ = std::move(owner);
  return theirs;
}

void RemoteArrays::upload(ArraySource& source, const std::string& digest) const {
  std::int64_t furthest = -1;
  const auto send_from = [&](const Channel& channel, std::int64_t first) {
    const bool large = source.info().bytes() - first >= kBytesWorthAConnection;
    Upload call(large ? connection_.another_channel() : channel, {digest, source.info()}, worker_id_);
    call.send(source, first, [&](std::int64_t offset, std::span<const std::byte> /*bytes*/) {
      if (offset <= furthest) return;
      furthest = offset;
      connection_.note_answer();
    });
  };
  v1::FindArrayRequest request;
  request.set_digest(digest);
  connection_.persist([&](const Channel& channel) {
    const v1::FindArrayResponse found = call(channel, &Stub::FindArray, request);
    if (found.stored()) return;
    const std::int64_t first =
        (std::min(found.received_bytes(), source.info().bytes()) - 1) / kChunkBytes * kChunkBytes;
    try {
      send_from(channel, first);
    } catch (const Error& error) {
      // What the server had may have gone since, or been damaged.
      if (first == 0 || (error.reason() != Reason::kWrongState && error.reason() != Reason::kCorruptData)) throw;
      send_from(channel, 0);
    }
  });
}

StoredArray RemoteArrays::upload(ArraySource& source) const {
  StoredArray array{"", source.info()};
  connection_.persist([&](const Channel& channel) {
    Upload call(channel, array, worker_id_);
    Hasher hasher;
    array.digest = call.send(
        source, 0, [&](std::int64_t /*offset*/, std::span<const std::byte> bytes) { hasher.add_bytes(bytes); });
    if (array.digest != hasher.digest()) fail(Reason::kCorruptData, "an array was damaged on its way to the server");
  });
  return array;
}

std::unique_ptr<ArraySource> RemoteArrays::open(const StoredArray& array) const {
  return verified(std::make_unique<RemoteArray>(connection_, worker_id_, request_for(array, owner_), array.info),
                  array.digest, fmt::format("the server's array {} does not match its digest", array.digest));
}

std::unique_ptr<ArraySource> RemoteArrays::open(const StoredArray& array, const Box& box) const {
  v1::DownloadArrayRequest request = request_for(array, owner_);
  const v1::Array whole = spec::to_message(array);
  v1::ArrayBox& part = *request.mutable_box();
  part.set_type(whole.type());
  *part.mutable_shape() = whole.shape();
  for (const std::int64_t start : box.start) part.add_start(static_cast<int>(start));
  for (const std::int64_t count : box.count) part.add_count(static_cast<int>(count));
  return std::make_unique<RemoteArray>(connection_, worker_id_, std::move(request),
                                       ArrayInfo{array.info.precision, box.count});
}

}  // namespace sim::rpc
