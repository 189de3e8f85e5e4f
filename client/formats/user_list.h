#pragma once

#include <string>
#include <vector>

#include "kernels/core/file.h"
#include "sim/v1/user_service.pb.h"

namespace sim::client {

struct UserList {
  std::vector<v1::UserSettings> users;
  std::vector<std::string> ignored_columns;
};

/// A table as spreadsheets save it, whose header has `name`, and any of `full_name`, `admin` and `quota`. Refuses a bad
/// row, naming its line.
UserList parse_user_list(const std::string& bytes);

UserList read_user_list(const fs::path& file);

}  // namespace sim::client
