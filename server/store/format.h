#pragma once

// The version of the data folder's format, and the steps from each to the next.

#include "kernels/core/file.h"
#include "server/store/database.h"

namespace sim {

/// Refuses a database of a newer format. It reads only the file's header, as opening it with SQLite could change it.
void expect_known_format(const fs::path& database);

/// Brings a new or older database to the present format, in one transaction.
void upgrade(Database& database);

}  // namespace sim
