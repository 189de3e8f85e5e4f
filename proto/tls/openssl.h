#pragma once

// For this folder's sources alone.

#include <fmt/ranges.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include <memory>
#include <span>
#include <string>

#include "kernels/core/fail.h"

namespace sim::tls {

template <auto release>
struct Releaser {
  void operator()(auto* object) const { release(object); }
};

template <class Object, auto release>
using Owned = std::unique_ptr<Object, Releaser<release>>;

using Stream = Owned<BIO, BIO_free_all>;

/// The first cause of this thread's last failure.
inline std::string last_failure() {
  const auto code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason == nullptr ? "the connection was closed" : reason;
}

inline void check(bool succeeded, const char* action) {
  if (!succeeded) fail(Reason::kInternal, "cannot {}: {}", action, last_failure());
}

inline std::string in_hex(std::span<const unsigned char> bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

/// What `write(BIO*)` writes.
template <class Write>
std::string written_by(const Write& write) {
  const Stream memory(BIO_new(BIO_s_mem()));
  check(memory && write(memory.get()) == 1, "write PEM");
  char* text = nullptr;
  const auto size = BIO_get_mem_data(memory.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

inline std::string as_pem(const X509* certificate) {
  return written_by([&](BIO* out) { return PEM_write_bio_X509(out, certificate); });
}

}  // namespace sim::tls
