#include "kernels/field/digests.h"

#include "kernels/core/digest.h"
#include "kernels/core/error.h"

namespace sim {
namespace {

class VerifiedArray : public ArraySource {
 public:
  VerifiedArray(std::unique_ptr<ArraySource> source, std::string digest, std::string complaint)
      : ArraySource(source->info()),
        source_(std::move(source)),
        digest_(std::move(digest)),
        complaint_(std::move(complaint)) {}

  void read(std::int64_t offset, std::span<std::byte> out) override {
    source_->read(offset, out);
    if (offset != hashed_) return;
    hasher_.add_bytes(out);
    hashed_ += std::ssize(out);
    if (hashed_ == info().bytes() && hasher_.digest() != digest_) throw Error(Reason::kCorruptData, complaint_);
  }

 private:
  std::unique_ptr<ArraySource> source_;
  std::string digest_;
  std::string complaint_;
  Hasher hasher_;
  std::int64_t hashed_ = 0;
};

}  // namespace

std::string digest_of(ArraySource& source) {
  Hasher hasher;
  for_each_chunk(source, [&](std::int64_t /*offset*/, std::span<const std::byte> bytes) { hasher.add_bytes(bytes); });
  return hasher.digest();
}

std::unique_ptr<ArraySource> verified(std::unique_ptr<ArraySource> source, std::string digest, std::string complaint) {
  return std::make_unique<VerifiedArray>(std::move(source), std::move(digest), std::move(complaint));
}

}  // namespace sim
