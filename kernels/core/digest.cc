#include "kernels/core/digest.h"

#include <xxhash.h>
#if __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>  // the same hashes, with the widest vectors that the CPU has
#endif

#include <new>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim {
namespace {

constexpr std::string_view kPrefix = "xxh3-128:";
constexpr std::size_t kDigits = 32;

}  // namespace

Hasher::Hasher() : state_(XXH3_createState(), [](XXH3_state_t* state) { XXH3_freeState(state); }) {
  if (!state_) throw std::bad_alloc();
  XXH3_128bits_reset(state_.get());
}

void Hasher::add_bytes(std::span<const std::byte> bytes) {
  XXH3_128bits_update(state_.get(), bytes.data(), bytes.size());
}

void Hasher::add_number(double number) {
  number += 0.0;
  add_bytes(std::as_bytes(std::span(&number, 1)));
}

void Hasher::add_word(std::string_view word) {
  add_number(static_cast<double>(word.size()));
  add_bytes(std::as_bytes(std::span(word)));
}

std::string Hasher::hex() const {
  const XXH128_hash_t hash = XXH3_128bits_digest(state_.get());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string Hasher::digest() const { return std::string(kPrefix) + hex(); }

std::uint64_t checksum(std::span<const std::byte> bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

bool is_digest(std::string_view text) {
  return text.starts_with(kPrefix) && digest_from_hex(text.substr(kPrefix.size()));
}

std::string_view digest_hex(std::string_view digest) {
  if (!is_digest(digest)) {
    refuse("{} is not a digest: expected \"{}\" and {} hexadecimal digits", quote(digest), kPrefix, kDigits);
  }
  return digest.substr(kPrefix.size());
}

std::optional<std::string> digest_from_hex(std::string_view hex) {
  if (hex.size() != kDigits || hex.find_first_not_of("0123456789abcdef") != std::string_view::npos) return std::nullopt;
  return std::string(kPrefix).append(hex);
}

}  // namespace sim
