#pragma once

#include <cstdint>
#include <string>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/users.h"

namespace sim {

/// Who makes a call.
struct Caller {
  std::string name = spec::kLocalUser;
  bool admin = false;
  std::string credential{};  ///< its hash; empty for the local user

  [[nodiscard]] bool is_called(const std::string& typed) const { return lower_case(typed) == lower_case(name); }
  [[nodiscard]] bool may_see(const std::string& owner) const { return admin || owner == name; }

  /// `action` completes "only an admin may ...".
  void expect_admin(const char* action) const {
    if (!admin) fail(Reason::kPermissionDenied, "only an admin may {}, and {} is not one", action, name);
  }

  /// The user that a request names, by default the caller. It does not tell whether another exists.
  [[nodiscard]] std::string self_or(const std::string& named) const {
    if (named.empty() || is_called(named)) return name;
    expect_admin("name another user");
    return named;
  }
};

/// How much of a limit one user may have, so that they cannot lock the others out.
inline std::int64_t part_of_limit(const std::string& user, std::int64_t limit, std::int64_t taken_by_others) {
  const std::int64_t left = limit - taken_by_others;
  return user == spec::kLocalUser ? left : (left + 1) / 2;
}

}  // namespace sim
