#include "server/store/array_store.h"

#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim {
namespace {

class RawFile : public ArraySource {
 public:
  RawFile(InputFile file, ArrayInfo info) : ArraySource(std::move(info)), file_(std::move(file)) {}

  void read(std::int64_t offset, std::span<std::byte> out) override { file_.read(offset, out); }

 private:
  InputFile file_;
};

void expect_bytes(const ArrayInfo& info, std::int64_t bytes) {
  if (bytes == info.bytes()) return;
  refuse("an array of {} with shape {} has {} bytes, not {}", precision_name(info.precision), format_shape(info.shape),
         info.bytes(), bytes);
}

}  // namespace

ArrayStore::ArrayStore(DataFolder& data, const std::string& owner) : data_(data), folder_(data.arrays() / owner) {
  if (fs::create_directory(folder_)) sync_folder(data.arrays());
}

ArrayStore::Writer::Writer(ArrayStore& store, StoredArray expected)
    : store_(store), array_(std::move(expected)), file_(store.data_.new_draft()) {
  const auto room = static_cast<std::int64_t>(fs::space(store.folder_).available);
  if (array_.info.bytes() > room) {
    fail(Reason::kStorageFault, "the server's disk has {} free, and an array needs {}", format_size(room),
         format_size(array_.info.bytes()));
  }
}

void ArrayStore::Writer::append(std::int64_t offset, std::span<const std::byte> bytes) {
  if (offset != written_) refuse("a chunk starts at byte {}, and the one before ended at {}", offset, written_);
  written_ += std::ssize(bytes);
  if (written_ > array_.info.bytes()) expect_bytes(array_.info, written_);
  hasher_.add_bytes(bytes);
  file_.write(bytes);
}

StoredArray ArrayStore::Writer::commit() {
  expect_bytes(array_.info, written_);
  const std::string digest = hasher_.digest();
  if (!array_.digest.empty() && array_.digest != digest) {
    fail(Reason::kCorruptData, "the bytes have the digest {}, not {}", digest, quote(array_.digest));
  }
  file_.publish(store_.path_of(digest));
  return {digest, array_.info};
}

bool ArrayStore::has(const std::string& digest) const { return fs::exists(path_of(digest)); }

InputFile ArrayStore::open_bytes(const std::string& digest) const {
  if (!has(digest)) fail(Reason::kNotFound, "the server has no array {}", digest);
  return InputFile(path_of(digest));
}

void ArrayStore::set_aside(const std::string& digest) const {
  std::error_code set_aside_by_another_call;
  fs::rename(path_of(digest), path_of(digest) += ".damaged", set_aside_by_another_call);
  fail(Reason::kCorruptData,
       "the array {} was damaged on the server's disk, and is set aside; submit the problem again", digest);
}

void ArrayStore::read(const std::string& digest, std::int64_t offset,
                      const std::function<bool(std::int64_t, std::span<const std::byte>)>& take) const {
  const InputFile file = open_bytes(digest);
  if (offset < 0 || offset > file.size()) refuse("offset {} is outside the array's {} bytes", offset, file.size());
  const bool whole = offset == 0;
  Hasher hasher;
  std::vector<std::byte> chunk;
  for (bool more = true; more; offset += kChunkBytes) {
    chunk.resize(std::min(kChunkBytes, file.size() - offset));
    file.read(offset, chunk);
    hasher.add_bytes(chunk);
    more = offset + std::ssize(chunk) < file.size();
    if (!more && whole && hasher.digest() != digest) set_aside(digest);
    if (chunk.empty() || !take(offset, chunk)) return;
  }
}

std::unique_ptr<ArraySource> ArrayStore::open(const StoredArray& array) const {
  InputFile file = open_bytes(array.digest);
  // Reading it through tells a damaged file from a wrong shape.
  if (file.size() != array.info.bytes()) read(array.digest, 0, [](std::int64_t, auto) { return true; });
  expect_bytes(array.info, file.size());
  return std::make_unique<RawFile>(std::move(file), array.info);
}

}  // namespace sim
