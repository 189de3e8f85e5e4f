#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

struct XXH3_state_s;

namespace sim {

/// Hashes a stream of bytes with XXH3-128.
class Hasher {
 public:
  Hasher();

  void add_bytes(std::span<const std::byte> bytes);
  /// Both zeros hash alike.
  void add_number(double number);
  /// With its length, so that neighbouring words cannot run together.
  void add_word(std::string_view word);

  [[nodiscard]] std::string hex() const;
  /// "xxh3-128:" and the 32 hexadecimal digits.
  [[nodiscard]] std::string digest() const;

 private:
  std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
};

/// XXH3-64.
std::uint64_t checksum(std::span<const std::byte> bytes);

bool is_digest(std::string_view text);

/// The hexadecimal digits of a digest, safe to use as a file name. Refuses anything that is not a digest.
std::string_view digest_hex(std::string_view digest);

/// The inverse of digest_hex, or nothing if these are not such digits.
std::optional<std::string> digest_from_hex(std::string_view hex);

}  // namespace sim
