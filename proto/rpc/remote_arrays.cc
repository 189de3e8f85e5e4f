#include "proto/rpc/remote_arrays.h"

#include <cstring>

#include "kernels/core/digest.h"
#include "kernels/core/fail.h"
#include "proto/rpc/calls.h"
#include "proto/spec/messages.h"
#include "sim/v1/array_service.grpc.pb.h"

namespace sim::rpc {
namespace {

using Stub = v1::ArrayService::Stub;

// One DownloadArray call. Dropping it cancels the call.
class Download {
 public:
  Download(Stub& stub, const StoredArray& array, std::int64_t offset)
      : array_(array), start_(offset), position_(offset) {
    v1::DownloadArrayRequest request;
    request.set_digest(array.digest);
    request.set_offset(offset);
    reader_ = stub.DownloadArray(&context_, request);
  }

  [[nodiscard]] std::int64_t position() const { return position_; }

  void read(std::span<std::byte> out) {
    for (std::span<std::byte> rest = out; !rest.empty();) {
      if (unread_.empty()) receive();
      const std::size_t count = std::min(rest.size(), unread_.size());
      std::memcpy(rest.data(), unread_.data(), count);
      unread_.remove_prefix(count);
      rest = rest.subspan(count);
    }
    hasher_.add_bytes(out);
    position_ += std::ssize(out);
    if (start_ == 0 && position_ == array_.info.bytes() && hasher_.digest() != array_.digest) fail_as_corrupt();
  }

 private:
  void receive() {
    if (!reader_->Read(&chunk_)) {
      check_status(reader_->Finish(), context_);
      fail_as_corrupt();
    }
    unread_ = chunk_.data();
  }

  [[noreturn]] void fail_as_corrupt() const {
    fail(Reason::kCorruptData, "the server's array {} does not match its digest", array_.digest);
  }

  const StoredArray& array_;
  std::int64_t start_;
  std::int64_t position_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReader<v1::ArrayChunk>> reader_;
  v1::ArrayChunk chunk_;
  std::string_view unread_;
  Hasher hasher_;
};

class RemoteArray : public ArraySource {
 public:
  RemoteArray(const std::shared_ptr<grpc::Channel>& channel, const StoredArray& array)
      : ArraySource(array.info), stub_(channel), array_(array) {}

  void read(std::int64_t offset, std::span<std::byte> out) override {
    if (!download_ || download_->position() != offset) download_ = std::make_unique<Download>(stub_, array_, offset);
    download_->read(out);
  }

 private:
  Stub stub_;
  StoredArray array_;
  std::unique_ptr<Download> download_;
};

}  // namespace

bool RemoteArrays::has(const std::string& digest) const {
  v1::FindArrayRequest request;
  request.set_digest(digest);
  return call(channel_, &Stub::FindArray, request).stored();
}

StoredArray RemoteArrays::upload(ArraySource& source) const {
  Stub stub(channel_);
  grpc::ClientContext context;
  v1::Array stored;
  const auto writer = stub.UploadArray(&context, &stored);
  v1::UploadArrayRequest request;
  const auto send = [&] {
    if (writer->Write(request)) return;
    check_status(writer->Finish(), context);
    fail(Reason::kInternal, "the server ended an upload early");
  };
  *request.mutable_array() = spec::to_message(StoredArray{"", source.info()});
  send();
  request.clear_array();
  Hasher hasher;
  for_each_chunk(source, [&](std::int64_t offset, std::span<const std::byte> bytes) {
    hasher.add_bytes(bytes);
    request.mutable_chunk()->set_offset(offset);
    request.mutable_chunk()->mutable_data()->assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    send();
  });
  writer->WritesDone();
  check_status(writer->Finish(), context);
  if (stored.digest() != hasher.digest()) fail(Reason::kCorruptData, "an array was damaged on its way to the server");
  return {stored.digest(), source.info()};
}

std::unique_ptr<ArraySource> RemoteArrays::open(const StoredArray& array) const {
  return std::make_unique<RemoteArray>(channel_, array);
}

}  // namespace sim::rpc
