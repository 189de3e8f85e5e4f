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
/// row, naming its line. `name_column` is the heading of the names, if they have another.
UserList parse_user_list(const std::string& bytes, const std::string& name_column = "");

UserList read_user_list(const fs::path& file, const std::string& name_column);

}  // namespace sim::client
