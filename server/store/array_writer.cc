#include "server/store/array_writer.h"

#include <unistd.h>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim {

ArrayWriter::Claim::Claim(ArrayStore& store, const std::string& digest) : store_(store) {
  if (digest.empty()) return;
  partial_ = store_.path_of(ArrayStore::Shelf::kUploads, digest);
  whole_ = store_.path_of(ArrayStore::Shelf::kValues, digest);
  const std::scoped_lock lock(store_.mutex_);
  if (store_.uploading_.insert(digest).second) digest_ = digest;
}

ArrayWriter::Claim::~Claim() {
  if (*this && size_or_zero(whole_) > 0) ::unlink(partial_.c_str());
  const std::scoped_lock lock(store_.mutex_);
  store_.uploading_.erase(digest_);
}

// Without the claim, it works on a copy: the other writer may be a second client, or a call whose link is dead.
ArrayWriter::ArrayWriter(ArrayStore& store, StoredArray expected, std::int64_t first)
    : store_(store), array_(std::move(expected)), written_(first) {
  const std::int64_t received = array_.digest.empty() ? 0 : store_.received_bytes(array_.digest);
  if (first < 0 || first > std::min(received, array_.info.bytes()))
    fail(Reason::kWrongState, "an upload starts at byte {}, and the server has {} of it", first, received);
  store_.data_.disk().expect_room(array_.info.bytes() - (claim_ ? first : 0));
  const fs::path partial = array_.digest.empty() ? "" : store_.path_of(ArrayStore::Shelf::kUploads, array_.digest);
  file_ =
      claim_ ? std::make_unique<OutputFile>(partial, first) : std::make_unique<OutputFile>(store_.data_.new_draft());
  if (first > 0) take_over(InputFile(partial), first);
}

void ArrayWriter::take_over(const InputFile& earlier, std::int64_t count) {
  std::vector<std::byte> block;
  for (std::int64_t offset = 0; offset < count; offset += kBlockBytes) {
    block.resize(std::min(kBlockBytes, count - offset));
    earlier.read(offset, block);
    hasher_.add(block);
    if (!claim_) file_->write(block);
  }
}

void ArrayWriter::append(std::int64_t offset, std::span<const std::byte> bytes) {
  discarding_on_failure([&] {
    if (offset != written_) refuse("a chunk starts at byte {}, and the one before ended at {}", offset, written_);
    written_ += std::ssize(bytes);
    if (written_ > array_.info.bytes()) expect_bytes(array_.info, written_);
    hasher_.add(bytes);
    file_->write(bytes);
  });
}

StoredArray ArrayWriter::commit(const std::string& holder) {
  using enum ArrayStore::Shelf;
  expect_bytes(array_.info, written_);
  const std::string digest = hasher_.digest();
  discarding_on_failure([&] {
    if (!array_.digest.empty() && array_.digest != digest)
      fail(Reason::kCorruptData, "the bytes have the digest {}, not {}", digest, quote(array_.digest));
    store_.hold(holder, digest);
    save_sums(store_.path_of(kSums, digest), hasher_.sums());
    file_->publish(store_.path_of(kValues, digest));
  });
  fs::remove(store_.path_of(kDamaged, digest));
  const Claim leftover(store_, digest);
  return {digest, array_.info};
}

void ArrayWriter::discarding_on_failure(const std::function<void()>& work) try { work(); } catch (...) {
  file_->discard();
  throw;
}

}  // namespace sim
