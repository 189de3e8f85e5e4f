#include "client/download.h"

#include "kernels/core/digest.h"
#include "kernels/core/error.h"
#include "kernels/field/npy_header.h"

namespace sim::client {
namespace {

class Download {
 public:
  Download(const rpc::RemoteArrays& server, const StoredArray& array, const fs::path& path)
      : server_(server), array_(array), path_(path) {}

  void run() {
    if (is_whole(path_)) return;
    const std::int64_t first = std::min(bytes_in(draft_), array_.info.bytes()) / kChunkBytes * kChunkBytes;
    if (first == 0 || !fetch_from(first)) fetch_from(0);
  }

 private:
  // Of values, in a file that has this array's header.
  [[nodiscard]] std::int64_t bytes_in(const fs::path& path) const {
    const std::int64_t bytes = size_or_zero(path) - std::ssize(header_);
    return bytes > 0 && InputFile(path).read_text(0, std::ssize(header_)) == header_ ? bytes : 0;
  }

  [[nodiscard]] Hasher hash_of(const fs::path& path, std::int64_t bytes) const {
    Hasher hasher;
    const InputFile file(path);
    std::vector<std::byte> chunk;
    for (std::int64_t offset = 0; offset < bytes; offset += kChunkBytes) {
      chunk.resize(std::min(kChunkBytes, bytes - offset));
      file.read(std::ssize(header_) + offset, chunk);
      hasher.add_bytes(chunk);
    }
    return hasher;
  }

  [[nodiscard]] bool is_whole(const fs::path& path) const {
    const std::int64_t bytes = bytes_in(path);
    return bytes > 0 && bytes == array_.info.bytes() && hash_of(path, bytes).digest() == array_.digest;
  }

  // Returns false if the draft's first bytes were not this array's. A read from byte 0 checks itself.
  bool fetch_from(std::int64_t first) {
    OutputFile file(draft_, first == 0 ? 0 : std::ssize(header_) + first);
    Hasher hasher = hash_of(draft_, first);
    try {
      if (first == 0) file.write(header_);
      const auto keep = [&](std::int64_t /*offset*/, std::span<const std::byte> bytes) {
        if (first > 0) hasher.add_bytes(bytes);
        file.write(bytes);
      };
      for_each_chunk(*server_.open(array_), keep, first);
    } catch (const Error& error) {
      if (error.reason() != Reason::kUnreachable && error.reason() != Reason::kServerFull) file.discard();
      throw;
    }
    if (first > 0 && hasher.digest() != array_.digest) return false;
    file.publish(path_);
    return true;
  }

  const rpc::RemoteArrays& server_;
  const StoredArray& array_;
  const fs::path& path_;
  fs::path draft_ = OutputFile::draft_beside(path_);
  std::string header_ = format_npy_header(array_.info);
};

}  // namespace

void download_npy(const rpc::RemoteArrays& server, const StoredArray& array, const fs::path& path) {
  Download(server, array, path).run();
}

}  // namespace sim::client
